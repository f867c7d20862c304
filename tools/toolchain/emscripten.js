import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { capture, ToolError, which } from '../commands.js';
import { cached, isCached } from './cache.js';
import { condaCanProvide, condaPrefix } from './conda.js';
import { BINARYEN, EMSCRIPTEN } from './versions.js';

/**
 * @typedef {object} Emscripten
 * @property {string} home The folder that holds em++ and its CMake toolchain file.
 * @property {string} cmake
 * @property {string | undefined} ninja
 * @property {NodeJS.ProcessEnv} env The environment to run them in.
 */

const CONDA_PACKAGES = [`emscripten=${EMSCRIPTEN}`, 'cmake', 'ninja'];
const EMSDK = `emsdk-${EMSCRIPTEN}`;

/**
 * The numbers of the first version that a program prints for `--version`.
 * @param {string} program
 */
function versionOf(program) {
  const [version = ''] = capture(program, ['--version']).match(/\d+(\.\d+)*/) ?? [];
  return version.split('.').map(Number);
}

/**
 * The user's own Emscripten, if it is a 4.0 release no older than ours with a working Binaryen.
 * The loader relies on details of the generated JavaScript, which change between series.
 * @returns {Emscripten | undefined}
 */
function fromPath() {
  const compiler = which('em++');
  const cmake = which('cmake');
  if (!compiler || !cmake) return undefined;
  try {
    const [major, minor, patch = 0] = versionOf(compiler);
    const [wantedMajor, wantedMinor, oldestPatch = 0] = EMSCRIPTEN.split('.').map(Number);
    if (major !== wantedMajor || minor !== wantedMinor || patch < oldestPatch) return undefined;
    /** @param {string} key */
    const setting = (key) => capture(join(dirname(compiler), 'em-config'), [key]).trim();
    const [binaryen = 0] = versionOf(join(setting('BINARYEN_ROOT'), 'bin/wasm-opt'));
    if (binaryen < Number(BINARYEN)) return undefined;
    return { home: setting('EMSCRIPTEN_ROOT'), cmake, ninja: which('ninja'), env: process.env };
  } catch (error) {
    if (error instanceof ToolError) return undefined;
    throw error;
  }
}

/** The environment without the settings of another, unsuitable Emscripten. */
function ownEnvironment() {
  const foreign = /^(EM_(CONFIG|CACHE|\w+_ROOT|NODE_JS)|EMSDK\w*|LLVM|BINARYEN|NODE_JS)$/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !foreign.test(name)));
}

/** @returns {Promise<Emscripten>} */
async function fromConda() {
  const prefix = await condaPrefix(CONDA_PACKAGES);
  const binaryen = await condaPrefix([`binaryen=${BINARYEN}`]);
  const bin = join(prefix, 'bin');
  const home = join(prefix, `lib/emscripten-${EMSCRIPTEN}`);
  const env = {
    ...ownEnvironment(),
    PATH: `${bin}${delimiter}${process.env.PATH}`,
    EM_BINARYEN_ROOT: binaryen,
    // The first check would find no record of an earlier one, and discard the packaged libraries.
    EMCC_SKIP_SANITY_CHECK: '1',
  };
  if (!existsSync(join(home, '.emscripten'))) {
    capture(join(bin, 'emcc'), ['--generate-config'], { env });
  }
  return { home, cmake: join(bin, 'cmake'), ninja: join(bin, 'ninja'), env };
}

/** @returns {Promise<Emscripten>} */
async function fromEmsdk() {
  const cmake = which('cmake');
  if (!cmake) throw new ToolError('cmake is not on PATH');
  const env = ownEnvironment();
  const sdk = await cached(EMSDK, (folder) => {
    const url = 'https://github.com/emscripten-core/emsdk.git';
    capture('git', ['clone', '--depth=1', `--branch=${EMSCRIPTEN}`, url, folder]);
    capture(join(folder, 'emsdk'), ['install', EMSCRIPTEN], { env });
    capture(join(folder, 'emsdk'), ['activate', EMSCRIPTEN], { env });
  });
  return { home: join(sdk, 'upstream/emscripten'), cmake, ninja: which('ninja'), env };
}

/** Finds Emscripten, CMake and Ninja, installing them on first use. */
export async function emscripten() {
  const useConda = condaCanProvide(CONDA_PACKAGES) && !isCached(EMSDK);
  return fromPath() ?? (useConda ? fromConda() : fromEmsdk());
}
