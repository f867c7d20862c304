// Jobs on points, meshes and columns, written as users write them. Each must take as few passes
// over its rows as a loop written by hand would.
import { beforeAll, describe, expect, test } from '@jest/globals';
import * as strew from 'strew';
import { assertClose } from '../support/compare.js';
import { toPlain } from '../support/expect.js';
import { opsOf, withRoomFor } from './support.js';

const { add, bincount, cast, concat, floorDiv, gather, grad, matmul, max, mean, mul, neg } = strew;
const { reshape, scatter, scatterNd, segmentReduce, slice, sub, sum, transpose } = strew;

const [PICKS, NODES] = [6001, 50];
const BOTH_ENDS = { reduce: 'sum' };

beforeAll(() => strew.init());

function filled(Type, shape, valueAt) {
  const length = shape.reduce((a, b) => a * b);
  const values = Type.from({ length }, (_, at) => valueAt(at));
  return strew.tensor(values, { shape });
}
const eighths = (...shape) => filled(Float32Array, shape, (at) => ((at * at * 7) % 17) / 8);
const ids = (step, ...shape) => filled(Int32Array, shape, (at) => ((at * step) >> 2) % NODES);

const inputs = () => ({
  nodes: eighths(NODES, 3),
  points: eighths(PICKS, 3),
  values: eighths(PICKS),
  matrix: eighths(3, 3),
  bones: eighths(NODES, 3, 3),
  from: ids(7, PICKS),
  to: ids(13, PICKS),
  faces: ids(29, PICKS, 3),
});

const column = (x, at) => slice(x, [0, at], [Infinity, at + 1]);
const offsets = ({ nodes, from, to }) => sub(gather(nodes, to), gather(nodes, from));

const ONE_PASS = {
  'the difference of two scatters'(x) {
    const pulls = offsets(x);
    return sub(segmentReduce(pulls, x.from, NODES), segmentReduce(pulls, x.to, NODES));
  },
  'scatters into one target'(x) {
    const pulls = offsets(x);
    return scatter(scatter(x.nodes, x.from, pulls, BOTH_ENDS), x.to, neg(pulls), BOTH_ENDS);
  },
  'one scatter of concatenated parts'(x) {
    const pulls = offsets(x);
    return segmentReduce(concat([pulls, neg(pulls)]), concat([x.from, x.to]), NODES);
  },
  'scatters by coordinates'({ faces, values }) {
    const onto = (step) => scatterNd(add(faces, step), values, [51, 51, 51]);
    return add(add(onto([0, 0, 0]), onto([0, 0, 1])), sub(onto([0, 1, 0]), onto([1, 0, 0])));
  },
  'the gradient of two gathers'(x) {
    const energy = (nodes) => sum(mul(offsets({ ...x, nodes }), x.points));
    return grad(energy)(x.nodes)[0];
  },
  'the gradient of columns'({ points }) {
    const volume = (p) =>
      sum(mul(mul(column(p, 0), column(p, 1)), reshape(gather(p, 2, { axis: 1 }), [-1, 1])));
    return grad(volume)(points)[0];
  },
  'a group-by': ({ values, from }) => [
    bincount(from, NODES),
    segmentReduce(values, from, NODES, { reduce: 'mean' }),
    segmentReduce(values, from, NODES, { reduce: 'max' }),
  ],
  'counts beside means into a table': ({ points, from, nodes }) => [
    bincount(from, NODES),
    scatter(nodes, from, points, { reduce: 'mean' }),
  ],
  'counts beside exact integer sums': ({ faces, from }) => [
    bincount(from, NODES),
    segmentReduce(faces, from, NODES),
  ],
  'counts beside sums with skipped ids and empty groups': ({ values, from }) => [
    bincount(sub(from, 7), NODES, { bounds: 'skip' }),
    segmentReduce(values, sub(from, 7), NODES, { bounds: 'skip', fill: 9 }),
  ],
  'several results of one input': ({ points }) => [add(points, 1), max(points, { axes: 1 })],
  'a minimum over gathered labels, by computed ids': ({ from, to }) =>
    segmentReduce(gather(from, to), floorDiv(from, 2), NODES, { reduce: 'min' }),
  'the centres of faces': ({ nodes, faces }) => mean(gather(nodes, faces), { axes: 1 }),
  'columns by transposing'({ points }) {
    const [x, y, z] = [0, 1, 2].map((at) => gather(transpose(points), [at]));
    return transpose(concat([mul(x, y), mul(y, z), add(x, z), x, y, z]));
  },
  'a cross product'({ points }) {
    const turn = (x) => gather(x, [1, 2, 0], { axis: 1 });
    return turn(sub(mul(points, turn(add(points, 1))), mul(turn(points), add(points, 1))));
  },
  'an affine map': ({ points, matrix }) => add(matmul(points, matrix), [1, 2, 3]),
  'gathered matrices': ({ points, bones, from }) =>
    matmul(gather(bones, from), reshape(points, [-1, 3, 1])),
  'cell numbers by integer division': ({ values, from }) =>
    segmentReduce(values, sub(from, mul(floorDiv(from, 8), 8)), 8),
  'counts of computed cells': ({ values }) => bincount(cast(mul(values, 8), 'int32'), 17),
};

describe.each(Object.entries(ONE_PASS))('%s', (_, job) => {
  test('is one region, with the results of eager calls', () =>
    strew.scope(() => {
      const [x, compiled] = [inputs(), strew.compile(job)];
      const [actual, expected] = [compiled, job].map((fn) => [fn(x)].flat().map(toPlain));
      for (const [at, each] of expected.entries()) assertClose(`result ${at}`, actual[at], each);
      expect(opsOf(compiled)).toEqual(['fused']);
    }));
});

test('a sum of scatters reports the bad index that eager calls meet first', () =>
  strew.scope(() => {
    const spoiled = (position) => filled(Int32Array, [PICKS], (at) => (at === position ? -7 : 0));
    const job = (values, from, to) =>
      sub(segmentReduce(values, from, NODES), segmentReduce(values, to, NODES));
    expect(() => strew.compile(job)(eighths(PICKS), spoiled(5000), spoiled(3))).toThrow(
      'segmentReduce: ids[5000] is -7',
    );
  }));

test('an integer total that overflows is an error, even if the difference would fit', () =>
  strew.scope(() => {
    const large = filled(Int32Array, [PICKS], () => 2 ** 30);
    const job = (values, from, to) =>
      sub(segmentReduce(values, from, NODES), segmentReduce(values, to, NODES));
    expect(() => strew.compile(job)(large, ids(7, PICKS), ids(7, PICKS))).toThrow(
      expect.objectContaining({ code: 'dtype' }),
    );
  }));

test('a sum of scatters needs only one table', async () => {
  const count = 1 << 20;
  const [values, from] = [eighths(PICKS), ids(7, PICKS)];
  const onto = (step) => segmentReduce(values, add(from, step), count);
  const compiled = strew.compile(() => sub(add(onto(0), onto(1)), sub(onto(2), onto(3))));
  const result = await withRoomFor(1.9 * count * 4, compiled);
  expect(sum(result).item()).toBe(2 * sum(values).item());
});

test('a sum over fixed edges of single values keeps its sorted kernel', () =>
  strew.scope(() => {
    const compiled = strew.compile(({ values, from, to }) =>
      segmentReduce(gather(values, from), to, NODES),
    );
    compiled(inputs());
    expect(opsOf(compiled)).toEqual(['gatherReduce']);
  }));

test('edges that outlive the call are sorted once, as eager gatherReduce sorts them', () =>
  strew.scope(() => {
    const job = ({ from, to }) => segmentReduce(gather(from, to), from, NODES, { reduce: 'min' });
    const [x, compiled] = [inputs(), strew.compile(job)];
    assertClose('result', toPlain(compiled(x)), toPlain(job(x)));
    expect(opsOf(compiled)).toEqual(['gatherReduce']);
  }));
