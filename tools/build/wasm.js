import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { capture, progress, run } from '../commands.js';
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
    progress('configuring; the first build also compiles the C++ library, which takes minutes');
    rmSync(wasmDir, { recursive: true, force: true });
    capture(tools.cmake, args, { env: tools.env });
    writeFileSync(stamp, settings);
  }
  return tools;
}

/**
 * Brings the CMake targets up to date.
 * @param {string[]} targets
 */
export async function buildWasm(targets) {
  const { cmake, env } = await configure();
  const jobs = process.env.CMAKE_BUILD_PARALLEL_LEVEL ?? String(availableParallelism());
  const args = ['--build', wasmDir, '--parallel', jobs, '--target', ...targets];
  run(cmake, args, { env });
}
