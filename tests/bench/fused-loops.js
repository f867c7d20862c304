// Compiles the hand-fused loops of the outside data, with the Clang of the project's Emscripten.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { capture } from '../../tools/commands.js';
import { buildDir } from '../../tools/paths.js';
import { emscripten } from '../../tools/toolchain/emscripten.js';
import { sharedPath } from '../support/shared-path.js';

export const FUSED_SOURCE = sharedPath('limit.c');

const FLAGS = [
  '--target=wasm32',
  '-O2',
  '-msimd128',
  '-mbulk-memory',
  '-nostdlib',
  '-Wl,--no-entry,--export-dynamic,--export=__heap_base',
];

/** Gives the path of the module, which is compiled again only when its source or flags change. */
export async function compileFusedLoops() {
  const hash = createHash('sha256').update(readFileSync(FUSED_SOURCE)).update(FLAGS.join(' '));
  const path = join(buildDir, 'bench', `fused-${hash.digest('hex').slice(0, 12)}.wasm`);
  if (existsSync(path)) return path;
  const { home, env } = await emscripten();
  const llvm = capture(join(home, 'em-config'), ['LLVM_ROOT'], { env }).trim();
  mkdirSync(dirname(path), { recursive: true });
  capture(join(llvm, 'clang'), [...FLAGS, FUSED_SOURCE, '-o', path], { env });
  return path;
}
