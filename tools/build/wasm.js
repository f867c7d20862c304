import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { capture, progress } from '../commands.js';
import { filesUnder } from '../files.js';
import { buildDir, root } from '../paths.js';
import { toolchain } from '../toolchain/index.js';

/** Holds the .wasm files, their glue and its declarations, and compile_commands.json. */
export const wasmDir = join(buildDir, 'wasm');

/** Configures CMake, afresh if the toolchain has changed, and returns that toolchain. */
export async function configure() {
  const tools = await toolchain();
  const args = [
    ...['-S', root, '-B', wasmDir],
    ...(tools.ninja ? ['-GNinja', `-DCMAKE_MAKE_PROGRAM=${tools.ninja}`] : []),
    `-DCMAKE_TOOLCHAIN_FILE=${join(tools.home, 'cmake/Modules/Platform/Emscripten.cmake')}`,
    `-DCMAKE_CXX_COMPILER_LAUNCHER=${process.env.CMAKE_CXX_COMPILER_LAUNCHER ?? ''}`,
    `-DHIGHWAY_INCLUDE_DIR=${tools.highway}`,
  ];
  const stamp = join(wasmDir, 'configured');
  const settings = args.filter((arg) => !arg.includes('LAUNCHER')).join('\n');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== settings) {
    progress('configuring');
    rmSync(wasmDir, { recursive: true, force: true });
    capture(tools.cmake, args, { env: tools.env });
    writeFileSync(stamp, settings);
  }
  return tools;
}

/** @param {string} product */
function isOutdated(product) {
  const built = statSync(product).mtimeMs;
  const sources = ['src', 'bindings'].flatMap((folder) => filesUnder(join(root, folder)));
  return sources.some((source) => statSync(source).mtimeMs > built);
}

/** Writes the TypeScript that the C++ prints about itself, if that has changed. */
function generateBoundary() {
  const file = join(root, 'web/generated/boundary.ts');
  const text = capture(process.execPath, [join(wasmDir, 'strew-schema.cjs')]);
  if (existsSync(file) && readFileSync(file, 'utf8') === text) return;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/**
 * Brings the wasm up to date, with the TypeScript that is generated from it.
 * @param {boolean} threads Whether to build the threaded module too.
 */
export async function buildWasm(threads) {
  const { cmake, env } = await configure();
  const jobs = process.env.CMAKE_BUILD_PARALLEL_LEVEL ?? String(availableParallelism());
  /**
   * @param {string} title
   * @param {string[]} targets The first gives the file that shows whether there is work to do.
   */
  function make(title, ...targets) {
    const product = join(wasmDir, `${targets[0]}.cjs`);
    if (!existsSync(product)) progress(`${title} (the first time takes a few minutes)`);
    else if (isOutdated(product)) progress(title);
    const args = ['--build', wasmDir, '--parallel', jobs, '--target', ...targets];
    const warnings = capture(cmake, args, { env }).match(/^.*\bwarning: .*\n/gm);
    process.stderr.write(warnings?.join('') ?? '');
  }
  make('compiling to wasm', 'strew', 'strew-schema');
  generateBoundary();
  if (threads) make('compiling to wasm with threads', 'strew-threads');
}
