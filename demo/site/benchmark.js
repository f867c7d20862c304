// The race uses the benchmark's inputs and loops, so that the two cannot drift apart.
import { join } from 'node:path';
import { root } from '../../tools/paths.js';

const benchDir = join(root, 'tests/bench');

/** Where the code that the race shows is. */
export const BENCHMARK_LISTINGS = ['workloads/narrow', 'contenders/loop'].map((folder) =>
  join(benchDir, folder),
);

const EXPORTS = `
  export { JOB_LOOPS } from './contenders/loop/jobs.js';
  export { Source } from './workloads/arrays.js';
  export { narrowJobs, wideJobs } from './workloads/jobs.js';
  export { NARROW_JOBS } from './workloads/narrow/index.js';`;

/**
 * Supplies the module `demo:benchmark`, whose types are in page/race/benchmark.d.ts.
 * @type {import('esbuild').Plugin}
 */
export const benchmarkPlugin = {
  name: 'benchmark',
  setup(build) {
    const namespace = 'benchmark';
    build.onResolve({ filter: /^demo:benchmark$/ }, ({ path }) => ({ path, namespace }));
    build.onLoad({ filter: /./, namespace }, () => ({ contents: EXPORTS, resolveDir: benchDir }));
  },
};
