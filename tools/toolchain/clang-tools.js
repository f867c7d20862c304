import { join } from 'node:path';
import { ToolError, which } from '../commands.js';
import { condaCanProvide, condaPrefix } from './conda.js';
import { CLANG_TOOLS } from './versions.js';

/**
 * The pinned clang-format or clang-tidy, since their verdicts change from release to release.
 * @param {'clang-format' | 'clang-tidy'} name
 */
export async function clangTool(name) {
  const packages = [`clang-tools=${CLANG_TOOLS}`];
  const onPath = which(`${name}-${CLANG_TOOLS}`);
  if (onPath) return onPath;
  if (condaCanProvide(packages)) return join(await condaPrefix(packages), 'bin', name);
  throw new ToolError(`install ${name}-${CLANG_TOOLS}, or micromamba to have it installed for you`);
}
