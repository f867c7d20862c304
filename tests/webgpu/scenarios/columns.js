import { Graph } from 'strew';
import { assertEqual, assertFails, assertHolds, filled, scrambled } from './harness.js';

const ROWS = 30_000;
const GROUPS = 5;

/** Nine rows in ten are in group 0, and the last group is empty. */
const hotId = (row) => (scrambled(row, 10) > 0 ? 0 : scrambled(row + 1, GROUPS - 1));

/** Values, ids and a mask, on wasm. A row that is left out has a bad id. */
function table(s, Type, valueAt) {
  const kept = filled(Uint8Array, ROWS, (row) => Number(scrambled(row + 7, 5) > 0));
  const ids = filled(Int32Array, ROWS, (row) => (kept[row] ? hotId(row) : -9));
  return [s.tensor(filled(Type, ROWS, valueAt)), s.tensor(ids), s.cast(kept, 'bool')];
}

const summary = (s) => (values, ids, mask) => [
  s.bincount(ids, GROUPS, { mask }),
  s.segmentReduce(values, ids, GROUPS, { reduce: 'mean', mask }),
  s.segmentVariance(values, ids, GROUPS, { mask }),
  s.segmentQuantile(values, ids, GROUPS, [0, 0.1, 0.5, 0.999, 1], { mask }),
];

async function assertNear(results, expected) {
  for (const [at, result] of results.entries()) {
    const wanted = expected[at].data();
    const isNear = (x, i) => Object.is(x, wanted[i]) || Math.abs(x / wanted[i] - 1) < 1e-5;
    const actual = Array.from(await result.read(), (x, i) => String(isNear(x, i) ? wanted[i] : x));
    assertEqual(actual, wanted);
  }
}

const farFromOrigin = [
  ['float32 near 1e7', Float32Array, (row) => 1e7 + scrambled(row + 3, 4)],
  ['int32 near 2e9', Int32Array, (row) => 2e9 + scrambled(row + 3, 10)],
].map(([name, Type, valueAt]) => [
  `a hot group of ${name} has the statistics that it has on wasm, compiled too`,
  async (s) => {
    const columns = table(s, Type, valueAt);
    const moved = await Promise.all(columns.map((x) => s.move(x, 'webgpu')));
    const expected = summary(s)(...columns);
    await assertNear(summary(s)(...moved), expected);
    const compiled = s.compile(summary(s));
    await assertNear(s.own(compiled(...moved)), expected);
    compiled.dispose();
  },
]);

export const columns = {
  ...Object.fromEntries(farFromOrigin),

  async 'a graph on the GPU takes its quantiles and edges from feeds'(s) {
    const graph = new Graph();
    for (const name of ['x', 'q', 'edges']) graph.input(name, { shape: [null] });
    graph.constant('ids', Int32Array.of(0, 0, 0, 0));
    graph.constant('zero', 0);
    graph.op('greater', ['x', 'zero'], 'mask');
    graph.op('segmentQuantile', ['x', 'ids', 'q'], 'quantiles', { count: 1, mask: 'mask' });
    graph.op('histogram', ['x'], 'counts', { edges: 'edges', mask: 'mask' });
    const program = graph.compile({ outputs: ['quantiles', 'counts'] });
    const feeds = { x: [5, -1, 1, 3], q: [0.25, 1], edges: [-2, 2, 9] };
    const { quantiles, counts } = await program.runAsync(feeds, { device: 'webgpu' });
    s.own([quantiles, counts]);
    await assertHolds(quantiles, [2, 5]);
    await assertHolds(counts, [1, 2]);
    assertEqual([...new Set(program.explain().map(({ device }) => device))], ['webgpu']);
    program.dispose();
    graph.dispose();
  },

  async 'bad quantiles, edges and ids are named'(s) {
    const [x, mask] = [await s.put([1, 2]), await s.put([false, true])];
    await assertFails(() => s.segmentQuantile(x, [0, 0], 1, [0, 2]), 'argument', 'q[1] must be');
    await assertFails(() => s.histogram(x, { edges: [1, 0] }), 'argument', 'must ascend');
    const variances = () => s.segmentVariance(x, [7, 8], 1, { mask }).read();
    await assertFails(variances, 'index', 'segmentVariance: ids[1] is 8');
  },
};
