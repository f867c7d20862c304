import { beforeAll, describe, expect, test } from '@jest/globals';
import * as strew from 'strew';
import { assertClose } from '../support/compare.js';
import { expectError, expectNoLeak, toPlain } from '../support/expect.js';
import { NODES, REGIONS, regionInputs } from './region-jobs.js';
import { opsOf, withRoomFor } from './support.js';

const { add, cast, compile, gather, mul, scope, segmentReduce, sum } = strew;

beforeAll(() => strew.init());

const plainsOf = (result) => [result].flat().map(toPlain);

describe.each(Object.entries(REGIONS))('%s', (name, job) => {
  test('gives what eager calls give, whatever the last block holds', () => {
    for (const [edges, width] of [
      [1, 1],
      [5, 3],
      [1027, 4],
      [4099, 1],
      [700, 37],
      [9, 2500],
    ]) {
      expectNoLeak(() => {
        const inputs = regionInputs(edges, width);
        const expected = plainsOf(job(inputs));
        plainsOf(compile(job)(inputs)).forEach((actual, at) => {
          assertClose(`${name}, ${edges} × ${width}`, actual, expected[at], 50);
        });
      });
    }
  });

  test('holds no intermediate in full', async () => {
    const [edges, width] = [40_000, 64];
    const inputs = scope(() => regionInputs(edges, width));
    const compiled = compile(job);
    await withRoomFor((edges * width) / 2, () => scope(() => void compiled(inputs)));
    expect(opsOf(compiled)).toContain('fused');
    for (const resource of [compiled, ...Object.values(inputs)]) resource.dispose();
  });
});

// Whole numbers, so that every order of addition gives the same.
const wholeNumbers = (shape, seed) => cast(strew.randomInt(shape, 9, { seed }), 'float32');

test.each([
  [33_001, 33],
  [1403, 770],
  [71, 15_001],
])('dots read %i rows of %i in several streams, and lose none', (rows, width) => {
  scope(() => {
    const dots = (a, b) => sum(mul(a, b), { axes: 1 });
    const job = (x, y, query) => [dots(x, query), dots(x, y)];
    const args = [[rows, width], [rows, width], [width]].map(wholeNumbers);
    const compiled = compile(job);
    expect(plainsOf(compiled(...args))).toEqual(plainsOf(job(...args)));
  });
});

test('a result that later ops read, and that is given twice, is right in every block', () => {
  scope(() => {
    const job = (x, ids) => {
      const y = add(x, 1);
      return [y, add(x, 1), mul(y, y), segmentReduce(y, ids, 5)];
    };
    const args = [wholeNumbers([5003], 1), strew.randomInt([5003], 5, { seed: 2 })];
    expect(plainsOf(compile(job)(...args))).toEqual(plainsOf(job(...args)));
  });
});

test('ones are counted exactly, also past what float32 can count by itself', () => {
  scope(() => {
    const count = (ids) => segmentReduce(1, mul(ids, 1), 1);
    for (const picks of [2 ** 24, 2 ** 24 + 256]) {
      const ids = strew.zeros([picks], { dtype: 'uint8' });
      expect([count(ids).item(), compile(count)(ids).item()]).toEqual([picks, picks]);
    }
    const onto = (ids) => strew.scatter([2 ** 24], ids, 1, { reduce: 'sum' });
    const total = onto(strew.zeros([100_000], { dtype: 'int32' })).item();
    expect(total).toBeGreaterThan(2 ** 24 + 99_000);
  });
});

test('single values have the same bits once their indices are grouped', () => {
  scope(() => {
    const x = strew.randomNormal([NODES], { seed: 1 });
    const from = strew.randomInt([9000], NODES, { seed: 2 });
    const weights = strew.random([9000], { seed: 3 });
    // Long rows, short rows and empty ones.
    for (const count of [7, 900, 20_000]) {
      for (const options of [{}, { weights }, { fill: 3 }]) {
        const to = strew.randomInt([9000], count, { seed: 4 });
        const run = () => toPlain(strew.gatherReduce(x, from, to, count, options));
        expect(run()).toEqual(run());
      }
    }
  });
});

test('a bad index that a region computes is named as eager calls name it', () => {
  scope(() => {
    const bin = (x) => strew.scatterNd(cast(mul(x, 4), 'int32'), 1, [4]);
    const x = strew.tensor(new Float32Array(9000).fill(1, 8000), { shape: [9000, 1] });
    expectError(() => scope(() => bin(x)), 'index', 'scatterNd: indices[8000, 0] is 4');
    expectError(() => compile(bin)(x), 'index', 'scatterNd: indices[8000, 0] is 4');
  });
});

test('a bad index is named where the rest of its region is a delayed broadcast', () => {
  scope(() => {
    const job = (w, ids) => segmentReduce(mul(strew.broadcastTo(w, [3]), 2), ids, 4);
    expectError(() => compile(job)([1], [0, 30, 1]), 'index', 'segmentReduce: ids[1] is 30');
  });
});

test('the first op at fault is named, though a later one fails in an earlier block', async () => {
  const inputs = scope(() => regionInputs(40_000, 64));
  strew.scatterInPlace(inputs.from, [39_999], [NODES]);
  strew.scatterInPlace(inputs.to, [0], [-1]);
  const compiled = compile(REGIONS['a segment sum']);
  await withRoomFor(2 ** 20, () => {
    expectError(() => compiled(inputs), 'index', `gather: indices[39999] is ${NODES}`);
  });
  for (const resource of [compiled, ...Object.values(inputs)]) resource.dispose();
});

test('a region writes over an input that has no more use', async () => {
  const x = strew.full([500, 1000], 1);
  const compiled = compile((rows) => strew.exp(mul(strew.transpose(rows), 0)));
  await withRoomFor(1.2 * 4 * x.size, () => {
    scope(() => expect(sum(compiled(x)).item()).toBe(x.size));
  });
  for (const resource of [compiled, x]) resource.dispose();
});

test('fused sums and means keep the bounds of eager ones', () => {
  scope(() => {
    const ids = strew.zeros([2e7], { dtype: 'uint8' });
    const [total, counted, middle] = compile((x, at) => {
      const ones = add(gather(x, at), 0.5);
      const latitudes = mul(ones, 47.6);
      return [
        sum(ones),
        segmentReduce(ones, at, 1),
        segmentReduce(latitudes, at, 1, { reduce: 'mean' }),
      ];
    })([0.5], ids);
    expect([total.item(), counted.item(), middle.item()]).toEqual([2e7, 2e7, Math.fround(47.6)]);
  });
});

test.each([
  ['gatherDot', ({ x, y, from, to }) => sum(mul(gather(x, from), gather(y, to)), { axes: -1 })],
  [
    'embeddingBag',
    ({ x, from }) => strew.max(gather(x, strew.reshape(from, [-1, 5])), { axes: 1 }),
  ],
  [
    'gatherReduce',
    ({ x, from, to, scale }) => {
      const heads = strew.reshape(gather(x, from), [-1, 2, 4]);
      const weights = strew.reshape(strew.concat([scale, scale]), [-1, 2, 1]);
      return segmentReduce(mul(heads, weights), to, NODES);
    },
  ],
])('a chain that is %s goes to that kernel', (op, job) => {
  scope(() => {
    const [compiled, inputs] = [compile(job), regionInputs(300, 8)];
    assertClose(op, toPlain(compiled(inputs)), toPlain(job(inputs)), 4);
    expect(opsOf(compiled).at(-1)).toBe(op);
  });
});

test('a chain stays whole though its end waits for a count', () => {
  scope(() => {
    const g = new strew.Graph();
    g.input('x', { shape: [null] });
    g.input('ids', { shape: [null], dtype: 'int32' });
    g.op('gather', ['x', 'ids'], 'rows');
    g.op('max', 'ids', 'count');
    g.op('segmentReduce', ['rows', 'ids'], 'y', { count: 'count', bounds: 'skip' });
    const program = g.compile({ outputs: ['y'] });
    const run = (ids) => program.run({ x: [1, 2, 4, 8], ids }).y.toArray();
    expect([run([1, 1, 2]), run([3, 0, 2]), run([2, 1, 1])]).toEqual([
      [0, 4],
      [1, 0, 4],
      [0, 4],
    ]);
    expect(opsOf(program)).toEqual(['max', 'gatherReduce']);
  });
});
