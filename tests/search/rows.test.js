// Adding, removing and searching.
import { compile, init, keep, memory, scope, tensor } from 'strew';
import { VectorIndex } from 'strew/search';
import { seededRandom } from '../support/draw.js';
import { expectError, expectNoLeak } from '../support/expect.js';
import { KINDS, MEASURES, METRICS, plainSearch, range, recallOf, source } from './data.js';

beforeAll(() => init());

const NOTHING = { ids: [], values: [] };

function small(options) {
  const index = new VectorIndex({ width: 2, metric: 'l2', bits: 32, ...options });
  index.add([10, 20, 30], [1, 0, 2, 0, 4, 0]);
  return index;
}

describe('an exact search', () => {
  // The error of a value, as a share of the lengths of the row and the query, and the least recall.
  const ACCURACY = { 32: [1e-6, 1], 16: [1e-3, 0.98], 8: [0.01, 0.95], 4: [0.12, 0.7] };

  test.each(KINDS)('by %s in %i bits matches plain JavaScript', (metric, bits) => {
    for (const width of [6, 16, 34]) {
      const draw = source(width, { seed: width });
      const rows = new Map(draw(300).map((vector, i) => [2 ** 53 - 3 * i, vector]));
      const queries = draw(10);
      const index = new VectorIndex({ width, metric, bits });
      index.add(rows.keys(), [...rows.values()]);
      const found = index.search(queries, 10);
      const [error, recall] = ACCURACY[bits];
      const exact = queries.map((query) => plainSearch(rows, query, 10, metric));
      expect(recallOf(found, exact)).toBeGreaterThanOrEqual(recall);
      for (const [i, { ids, values }] of found.entries()) {
        expect(index.search(queries[i], 10)).toEqual({ ids, values });
        expect(values).toEqual(values.toSorted((a, b) => (metric === 'l2' ? a - b : b - a)));
        for (const [at, id] of ids.entries()) {
          const [row, query] = [Math.hypot(...rows.get(id)), Math.hypot(...queries[i])];
          const size = { cosine: 1, dot: row * query, l2: row + query }[metric];
          const right = MEASURES[metric](rows.get(id), queries[i]);
          expect(Math.abs(values[at] - right)).toBeLessThan(error * size);
        }
      }
      index.dispose();
    }
  });

  test.each([1, 3, 7, 9, 101])('reads and writes no value past a width of %i', (width) => {
    const rows = source(width)(40);
    const index = new VectorIndex({ width, metric: 'l2' });
    index.add(range(40), rows);
    index.add(range(20, 10).reverse(), rows.slice(10, 30).reverse());
    expect(index.search(rows, 1).map(({ ids }) => ids[0])).toEqual(range(40));
  });

  test('gives at most k, and never padding', () => {
    expect(small().search([0, 0], 2 ** 40)).toEqual({ ids: [10, 20, 30], values: [1, 2, 4] });
    expect(small().search([0, 0], 0)).toEqual(NOTHING);
    expect(small().search([], 3)).toEqual([]);
    expect(new VectorIndex({ width: 2 }).search([[1, 0]], 3)).toEqual([NOTHING]);
  });

  test.each(METRICS)('by %s, a query that is not finite finds nothing', (metric) => {
    const found = small({ metric }).search(
      [
        [NaN, 0],
        [1, 0],
        [Infinity, 0],
        [0, 0],
      ],
      5,
    );
    expect(found.map(({ ids }) => ids.length)).toEqual([0, 3, 0, metric === 'cosine' ? 0 : 3]);
  });

  test.each([32, 16, 8, 4])(
    'a cosine in %i bits holds at any size, and is 0 for a zero row',
    (bits) => {
      const index = new VectorIndex({ width: 2, bits });
      index.add(
        [1, 2, 3],
        [
          [3e38, 3e38],
          [0, 0],
          [-1e-40, 0],
        ],
      );
      const { ids, values } = index.search([1e-30, 1e-30], 3);
      expect(ids).toEqual([1, 2, 3]);
      for (const [i, right] of [1, 0, -Math.SQRT1_2].entries())
        expect(values[i]).toBeCloseTo(right, 3);
      expect(values[0]).toBeLessThanOrEqual(1);
    },
  );
});

describe('arguments', () => {
  test('ids and vectors come in any form', () => {
    const flat = [1, 0, 2, 0];
    const forms = [
      [
        [1, 2],
        [
          [1, 0],
          [2, 0],
        ],
      ],
      [new Set([1n, 2n]), [Float32Array.of(1, 0), Float32Array.of(2, 0)]],
      [BigInt64Array.of(1n, 2n), Float64Array.from(flat)],
      [Uint8Array.of(1, 2), Int8Array.from(flat)],
      [tensor([1, 2], { dtype: 'int64' }), tensor(flat, { shape: [2, 2], dtype: 'float16' })],
      [tensor([1, 2]), { data: Float32Array.from(flat), dims: [2, 2], type: 'float32' }],
    ];
    for (const [ids, vectors] of forms) {
      expectNoLeak(() => {
        const index = new VectorIndex({ width: 2, metric: 'l2', bits: 32 });
        index.add(ids, vectors);
        index.add(0, tensor([3, 0]));
        expect(index.search(tensor([0, 0]), 5)).toEqual({ ids: [1, 2, 0], values: [1, 2, 3] });
      });
    }
  });

  test('an id that is there is replaced, and the last of a repeated id wins', () => {
    const index = small();
    index.add([20, 5, 20], [7, 0, 0, 0, 9, 0]);
    expect(index.search([0, 0], 9)).toEqual({ ids: [5, 10, 30, 20], values: [0, 1, 4, 9] });
    expect(index.remove([10, 10, 11, -1, 2n ** 60n])).toBe(1);
    expect([10, 20, 20n, 20.5, -0, NaN].map((id) => index.has(id))).toEqual([
      false,
      true,
      true,
      false,
      false,
      false,
    ]);
    expect(index.size).toBe(3);
  });

  test('filters come in any form', () => {
    const index = small();
    const idsOf = (options) =>
      index
        .search(
          [
            [0, 0],
            [5, 0],
          ],
          3,
          options,
        )
        .map(({ ids }) => ids);
    for (const among of [[30, 10, 10, 99], new Set([10, 30]), tensor([10, 30, -1])])
      expect(idsOf({ among })).toEqual([
        [10, 30],
        [30, 10],
      ]);
    for (const exclude of [
      [[10, 30], [20]],
      [new Set([10, 30]), Int32Array.of(20)],
      tensor(
        [
          [10, 30],
          [20, -1],
        ],
        { dtype: 'int32' },
      ),
      { ids: [10, 30, 20], offsets: [0, 2] },
      { ids: tensor([10, 30, 20]), offsets: Int32Array.of(0, 2, 3) },
    ])
      expect(idsOf({ exclude })).toEqual([[20], [30, 10]]);
    expect(idsOf({ among: [[], [20, 30]], exclude: 30 })).toEqual([[], [20]]);
    expect(idsOf({ among: [] })).toEqual([[], []]);
  });

  test.each([
    [() => new VectorIndex(), 'argument', 'width is undefined'],
    [() => new VectorIndex({ width: 2 ** 20 }), 'argument', 'to 65536'],
    [() => new VectorIndex({ width: 3, bits: 4 }), 'argument', 'even'],
    [() => new VectorIndex({ width: 2, bits: 2 }), 'argument', 'bits is 2'],
    [() => new VectorIndex({ width: 2, metric: 'ip' }), 'argument', "metric is 'ip'"],
    [() => new VectorIndex({ width: 2, dims: 2 }), 'argument', "unknown option 'dims'"],
    [(index) => index.add([1, -1], [0, 0, 0, 0]), 'argument', 'ids[1] is -1'],
    [(index) => index.add(2n ** 53n + 1n, [0, 0]), 'argument', '0 to 2^53'],
    [(index) => index.add(['1'], [0, 0]), 'argument', "ids[0] is '1'"],
    [(index) => index.add([1, 2], [[0, 0]]), 'shape', '2 ids need [2, 2]'],
    [(index) => index.add([1, 2], [new Float32Array(2), new Float32Array(3)]), 'shape', 'ragged'],
    [(index) => index.add([10, 7], [0, 0, 0, NaN]), 'argument', 'id 7 has a NaN'],
    [(index) => index.add(7, [1e39, 0]), 'argument', 'id 7'],
    [(index) => index.remove([10, 0.5]), 'argument', 'ids[1] is 0.5'],
    [(index) => index.has('10'), 'argument', "id is '10'"],
    [(index) => index.search([1, 2, 3], 1), 'shape', '[2] or [q, 2]'],
    [(index) => index.search(new Float32Array(0), 1), 'shape', 'queries has shape [0]'],
    [
      (index) => index.search({ data: new Float32Array(0), dims: [0, 3] }, 1),
      'shape',
      'queries has shape [0, 3]',
    ],
    [(index) => index.search([1, 2]), 'argument', 'k is undefined'],
    [(index) => index.search([1, 2], 1, { probes: 0 }), 'argument', 'probes is 0'],
    [(index) => index.search([1, 2], 1, { mask: [] }), 'argument', "unknown option 'mask'"],
    [(index) => index.search([1, 2], 1, { among: (id) => id }), 'argument', 'among is a function'],
    [(index) => index.search([1, 2], 1, { among: [[1], [2]] }), 'shape', '2 lists of ids'],
    [(index) => index.search([1, 2], 1, { among: { ids: [1], offsets: [2] } }), 'index', 'offsets'],
  ])('%s is refused, and changes nothing', (call, code, message) => {
    const index = small();
    const before = index.save();
    expectError(() => call(index), code, message);
    expect(index.save()).toEqual(before);
  });

  test('a bad vector far into a long list stops all of them', () => {
    const index = small({ bits: 16 });
    const [saved, { bytes }] = [index.save(), memory()];
    const values = new Float32Array(400_000).fill(1);
    values[399_998] = 70_000;
    expectError(() => index.add(range(200_000), values), 'argument', 'id 199999', '16 bits');
    expect([index.save(), memory().bytes]).toEqual([saved, bytes]);
  });
});

test('it is freed as a tensor is, and works within a compiled function', () => {
  let [freed, kept] = [];
  scope(() => {
    [freed, kept] = [small(), keep(small())];
  });
  for (const call of [() => freed.size, () => freed.search([0, 0], 1), () => freed.save()])
    expectError(call, 'disposed', 'the index was disposed');
  const nearestTo = compile((x) => {
    expect(VectorIndex.load(kept.save()).size).toBe(3);
    return tensor(kept.search(x.mul(2), 1).ids);
  });
  expect([1, 2].map((x) => nearestTo(tensor([x, 0])).item())).toEqual([20, 30]);
});

describe.each([1, 30])('in %i lists', (lists) => {
  async function filled(count, options) {
    const draw = source(8, { clumps: 20, spread: 0.3 });
    const rows = new Map(draw(count).map((vector, id) => [id, vector]));
    const index = new VectorIndex({ width: 8, metric: 'l2', bits: 32, ...options });
    index.add(rows.keys(), [...rows.values()]);
    if (lists > 1) await index.cluster({ lists });
    return { draw, rows, index };
  }

  test('any history of changes leaves what a Map would hold', async () => {
    const { draw, rows, index } = await filled(500);
    const random = seededRandom(2);
    const someIds = (most) =>
      range(Math.floor(random() ** 2 * most)).map(() => Math.floor(random() * 3000));
    for (let step = 0; step < 120; step++) {
      // It grows and shrinks by turns, so that the table is rearranged both ways.
      if (random() < (step % 60 < 25 ? 0.8 : 0.1)) {
        const ids = someIds(500);
        const vectors = draw(ids.length);
        index.add(ids, vectors);
        for (const [i, id] of ids.entries()) rows.set(id, vectors[i]);
      } else {
        const ids = someIds(1500);
        expect(index.remove(ids)).toBe(ids.filter((id) => rows.delete(id)).length);
      }
      expect(index.size).toBe(rows.size);
      expect(range(3000).filter((id) => index.has(id) !== rows.has(id))).toEqual([]);
      const [query] = draw(1);
      const { ids } = index.search(query, 3000, { probes: 1 });
      expect(ids.toSorted()).toEqual([...rows.keys()].sort());
      expect(ids.slice(0, 5)).toEqual(plainSearch(rows, query, 5, 'l2').ids);
    }
  });

  test('filters never cost results', async () => {
    const { draw, rows, index } = await filled(1500);
    const queries = draw(6);
    const nearby = index.search(queries, 1490, { probes: lists }).map(({ ids }) => ids);
    const farthest = queries.map((_, i) => range(1500).filter((id) => !nearby[i].includes(id)));
    const exact = (query, passes) => plainSearch(rows, query, 10, 'l2', passes).ids;
    for (const options of [{ exclude: nearby }, { among: farthest }]) {
      const found = index.search(queries, 10, { ...options, probes: 1 });
      for (const [i, { ids }] of found.entries())
        expect(ids).toEqual(exact(queries[i], (id) => farthest[i].includes(id)));
    }
    for (const every of [2, 10, 100]) {
      const among = range(1500 / every).map((id) => id * every);
      const found = index.search(queries, 10, { among, exclude: [0, 100] });
      const passes = (id) => id % every === 0 && id !== 0 && id !== 100;
      expect(found.map(({ ids }) => ids.filter(passes).length)).toEqual(queries.map(() => 10));
      const right = queries.map((query) => ({ ids: exact(query, passes) }));
      expect(recallOf(found, right)).toBeGreaterThan(0.9);
    }
  });

  test('memory is flat under churn, and is given back when the rows go', async () => {
    const { draw, index } = await filled(4000, { bits: 8 });
    const vectors = draw(4000);
    const sizes = range(60).map((round) => {
      index.remove(range(400, 400 * round));
      index.add(range(400, 4000 + 400 * round), vectors.slice(0, 400));
      index.add(range(4000, 400 * (round + 1)), vectors);
      return memory().bytes;
    });
    expect(new Set(sizes.slice(1)).size).toBe(1);
    index.remove(range(30_000));
    expect(index.size).toBe(0);
    expect(memory().bytes).toBeLessThan(sizes[1] - 4000 * 20);
  });

  test('whichever allocation fails, the index is as it was', async () => {
    const { draw, index } = await filled(300);
    const more = draw(400);
    const calls = [
      () => index.add(range(400, 200), more),
      () => index.search(more, 5, { exclude: [1], among: range(500) }),
      () => VectorIndex.load(index.save()).dispose(),
      () => index.cluster({ lists: 90 }),
      () => index.remove(range(590)),
    ];
    for (const call of calls) {
      const [before, idle] = [index.save(), memory()];
      let failures = 0;
      for (let limit = idle.bytes; limit > 0; failures++) {
        await init({ maxMemoryBytes: limit });
        const error = await (async () => void (await call()))().catch((thrown) => thrown);
        await init({ maxMemoryBytes: Infinity });
        if (!error) break;
        expect(error.code).toBe('memory');
        expect(Buffer.compare(index.save(), before)).toBe(0);
        // Other tests' garbage may be collected meanwhile.
        expect(memory().bytes).toBeLessThanOrEqual(idle.bytes);
        const [, wanted, inUse] = /(\d+) more bytes, with (\d+) in use/.exec(error.message);
        limit = Number(wanted) + Number(inUse);
      }
      expect(failures).toBeGreaterThan(0);
    }
    expect(index.size).toBe(10);
  });
});
