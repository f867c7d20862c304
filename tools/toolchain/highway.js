import { cpSync, existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { capture, ToolError } from '../commands.js';
import { cached } from './cache.js';
import { condaCanProvide, condaPrefix } from './conda.js';
import { HIGHWAY } from './versions.js';

const CONDA_PACKAGES = [`libhwy=${HIGHWAY}`];

async function downloadHeaders() {
  if (condaCanProvide(CONDA_PACKAGES)) return join(await condaPrefix(CONDA_PACKAGES), 'include');
  return cached(`highway-source-${HIGHWAY}`, (folder) => {
    const url = 'https://github.com/google/highway.git';
    capture('git', ['clone', '--depth=1', `--branch=${HIGHWAY}`, url, folder]);
  });
}

/** The folder to put on the include path for `hwy/highway.h`, downloaded on first use. */
export async function highwayIncludeDir() {
  const given = process.env.STREW_HIGHWAY;
  if (given) {
    if (existsSync(join(given, 'hwy/highway.h'))) return resolve(given);
    throw new ToolError(`STREW_HIGHWAY is ${given}, which does not hold hwy/highway.h`);
  }
  // A copy of hwy/ alone keeps a prefix's native headers away from the wasm compiler.
  return cached(`highway-headers-${HIGHWAY}`, async (folder) => {
    cpSync(join(await downloadHeaders(), 'hwy'), join(folder, 'hwy'), { recursive: true });
  });
}
