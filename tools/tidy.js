// npm run tidy [-- files or folders]: clang-tidy on the library, as the threaded wasm build sees
// it, and on the native tests.
import { execFile } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';
import { configure, wasmDir } from './build/wasm.js';
import { capture, main, ToolError } from './commands.js';
import { root } from './paths.js';
import { cppFiles } from './sources.js';
import { clangTool } from './toolchain/clang-tools.js';

/** The flags that em++ gives clang, which clang-tidy cannot read from a compilation database. */
async function compilerFlags() {
  const { home, highway, env } = await configure();
  const features = ['-msimd128', '-fwasm-exceptions', '-pthread'];
  /** @param {string[]} args */
  const ask = (...args) => capture(join(home, 'em++'), args, { env }).trim();
  const emscripten = ask('--cflags', ...features)
    .replace(/-mllvm \S+/g, '')
    .match(/'[^']*'|\S+/g)
    ?.map((flag) => flag.replaceAll("'", ''));
  const common = [
    `-resource-dir=${ask('-print-resource-dir')}`,
    ...[
      '-std=c++20',
      '-Wall',
      '-Wextra',
      '-Isrc',
      `-I${join(wasmDir, 'generated')}`,
      '-isystem',
      highway,
    ],
    ...['-DSTREW_THREADS', '-DHWY_COMPILE_ONLY_STATIC'],
  ];
  return {
    wasm: [...(emscripten ?? []), ...features, ...common],
    // conda-forge's clang-tidy would otherwise miss the system's C++ library and GoogleTest.
    native: ['--sysroot=/', '--gcc-toolchain=/usr', '-Itests/native', ...common],
  };
}

await main(async () => {
  const paths = process.argv.slice(2);
  const tidy = await clangTool('clang-tidy');
  const flags = await compilerFlags();
  const queue = cppFiles(paths).filter((file) => file.endsWith('.cc'));
  /** @type {string[]} */
  const failed = [];

  /** @param {string} file */
  const check = (file) =>
    new Promise((resolve) => {
      const isTest = relative(root, file).startsWith('tests');
      const args = ['--quiet', file, '--', ...(isTest ? flags.native : flags.wasm)];
      execFile(tidy, args, { cwd: root, maxBuffer: 2 ** 28 }, (error, stdout, stderr) => {
        if (error) {
          failed.push(relative(root, file));
          console.error(stdout || stderr);
        }
        resolve(undefined);
      });
    });
  const drain = async () => {
    for (let file = queue.shift(); file; file = queue.shift()) await check(file);
  };
  await Promise.all(Array.from({ length: availableParallelism() }, drain));
  if (failed.length) throw new ToolError(`clang-tidy objects to ${failed.join(', ')}`);
});
