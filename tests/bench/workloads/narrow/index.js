// Jobs on rows of one to four values, written from strew's public ops as a user would write them.
// Nothing here imports strew or the harness, so any script can run them on any build.
import { Source } from '../arrays.js';
import { sizing } from '../sizes.js';
import * as basic from './basic.js';
import * as geometry from './geometry.js';
import * as integers from './integers.js';

/**
 * Each job has:
 * - `sizes(n)`: its sizes by name, where `n` scales a count to the size of the run
 * - `name(sizes)`: its row's name
 * - `inputs(source, sizes)`: seeded arrays, as `{ data, indices }`
 * - `run(strew, tensors, sizes)`: its results by name, from the tensors of both kinds
 * - `outputs`: the names of its results, if it has more than `result`
 */
export const NARROW_JOBS = { ...basic, ...geometry, ...integers };

/**
 * One job, ready to call as `run(tensors)` or `strew.compile(run)(tensors)`. `factor` multiplies its
 * counts. The caller owns the tensors.
 */
export function narrowJob(strew, kind, factor = 1) {
  const job = NARROW_JOBS[kind];
  const sizes = job.sizes(sizing({ factor }).count);
  const { data, indices } = job.inputs(new Source(), sizes);
  const tensors = Object.entries({ ...data, ...indices }).map(([name, { data, shape }]) => [
    name,
    strew.tensor(data, { shape }),
  ]);
  return { tensors: Object.fromEntries(tensors), run: (inputs) => job.run(strew, inputs, sizes) };
}
