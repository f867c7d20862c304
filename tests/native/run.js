// npm run test:native [-- address | thread | fuzz ...] [--seconds=N] [--gtest_filter=...]
// With --seconds, each fuzzer runs that long from a new seed, and keeps its corpus for next time.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { capture, main, progress, ToolError, which } from '../../tools/commands.js';
import { buildDir, root } from '../../tools/paths.js';
import { highwayIncludeDir } from '../../tools/toolchain/index.js';

const SEEDED_RUNS = 20_000;
const FUZZ_FLAGS = [
  ...['-max_len=512', '-len_control=0', '-timeout=120'],
  // An input is a list of choices, so values that the code compares make no useful mutations.
  '-use_cmp=0',
  ...['-verbosity=0', '-print_funcs=0', '-print_final_stats=1'],
];
const ENVIRONMENT = {
  ...process.env,
  TSAN_OPTIONS: 'halt_on_error=1',
  UBSAN_OPTIONS: 'print_stacktrace=1',
};

function findClang() {
  const names = [22, 21, 20, 19, 18, 17, 16].map((version) => `clang++-${version}`);
  const clang = process.env.CXX ?? [...names, 'clang++'].map(which).find(Boolean);
  if (clang && which('cmake')) return clang;
  throw new ToolError(
    'the native tests need CMake, GoogleTest, and Clang 16 or later with its sanitizers; on ' +
      'Debian 12: apt install cmake libgtest-dev clang-19 libclang-rt-19-dev',
  );
}

/** Builds src/ and the tests under a sanitizer, and returns the folder that holds the programs. */
async function build(sanitizer) {
  const folder = join(buildDir, 'native', sanitizer);
  progress(`building with the ${sanitizer} sanitizer`);
  capture('cmake', [
    ...['-S', root, '-B', folder],
    `-DCMAKE_CXX_COMPILER=${findClang()}`,
    `-DHIGHWAY_INCLUDE_DIR=${await highwayIncludeDir()}`,
    `-DSTREW_SANITIZER=${sanitizer}`,
  ]);
  const jobs = process.env.CMAKE_BUILD_PARALLEL_LEVEL ?? String(availableParallelism());
  capture('cmake', ['--build', folder, '--parallel', jobs]);
  return join(folder, 'tests/native');
}

/** Runs a program beside others, and fails if it does. */
async function runAlongside(program, args, { cwd, env } = {}) {
  const child = spawn(program, args, { cwd, env: { ...ENVIRONMENT, ...env }, stdio: 'inherit' });
  const [status] = await once(child, 'exit');
  if (status !== 0) throw new ToolError(`${basename(program)} failed`);
}

/** Waits for them all, so that a failure leaves no program running. */
async function allOf(runs) {
  await Promise.allSettled(runs);
  await Promise.all(runs);
}

async function test(sanitizer, { gtest_filter: filter = '*' }) {
  const program = join(await build(sanitizer), 'native-tests');
  // The thread tests use every core themselves.
  const shards = sanitizer === 'thread' ? 1 : availableParallelism();
  await allOf(
    Array.from({ length: shards }, (_, shard) =>
      runAlongside(program, ['--gtest_brief=1', `--gtest_filter=${filter}`], {
        env: { GTEST_TOTAL_SHARDS: `${shards}`, GTEST_SHARD_INDEX: `${shard}` },
      }),
    ),
  );
}

async function fuzz({ seconds }) {
  const folder = await build('address');
  const runs = readdirSync(join(root, 'tests/native/fuzz')).map((source) => {
    const name = `fuzz-${source.replace(/\.cc$/, '')}`;
    const corpus = join(buildDir, 'native', seconds ? 'corpus' : 'seeded-corpus', name);
    if (!seconds) rmSync(corpus, { recursive: true, force: true });
    mkdirSync(corpus, { recursive: true });
    const length = seconds ? [`-max_total_time=${seconds}`] : ['-seed=1', `-runs=${SEEDED_RUNS}`];
    progress(name);
    return runAlongside(join(folder, name), [...length, ...FUZZ_FLAGS, corpus], { cwd: folder });
  });
  await allOf(runs);
}

const PARTS = new Map([
  ['address', (options) => test('address', options)],
  ['thread', (options) => test('thread', options)],
  ['fuzz', fuzz],
]);

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { seconds: { type: 'string' }, gtest_filter: { type: 'string' } },
  });
  const unknown = positionals.find((name) => !PARTS.has(name));
  if (unknown) throw new ToolError(`${unknown} is not one of ${[...PARTS.keys()].join(', ')}`);
  for (const name of positionals.length ? positionals : PARTS.keys()) await PARTS.get(name)(values);
});
