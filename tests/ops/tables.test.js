// Quantised tables and nearest rows, where random calls would seldom go.
import { readFileSync } from 'node:fs';
import * as strew from 'strew';
import { readSafetensors, writeSafetensors } from 'strew/io';
import { opsOf } from '../graph/support.js';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';

const { add, cast, compile, concat, dequantize, embeddingBag, gather, gatherDot } = strew;
const { gatherReduce, grad, init, matmul, memory, mul, nearest, quantize, randomInt } = strew;
const { randomNormal, reshape, scope, slice, sum, tensor, zeros } = strew;

beforeAll(() => init());

const METRICS = ['dot', 'cosine', 'l2'];
const hex = (t) => Buffer.from(t.bytes()).toString('hex');
const found = ({ values, indices }) => [values.toArray(), indices.toArray()];
const inScope = (run) => () => void scope(run);

describe('the stored layout', () => {
  const sample = () =>
    readSafetensors(readFileSync(new URL('samples/tables.safetensors', import.meta.url)));
  const [signed, nibbles] = [
    [
      [127, -1, 0, -64],
      [-63.5, 0.5, 2, 10],
    ],
    [
      [-1, 14, 0, 1],
      [2, 2.5, 9.5, 3],
    ],
  ];

  test('reads as it always has', () => {
    const { codes8, scales8, codes4, scales4, biases4 } = sample();
    expect([hex(codes8), hex(codes4)]).toEqual(['7fff00c081010414', 'f021102f']);
    expectTensor(dequantize({ codes: codes8, scales: scales8 }), signed, 'float32');
    expectTensor(dequantize({ codes: codes4, scales: scales4, biases: biases4, bits: 4 }), nibbles);
  });

  test.each(['bits-in-metadata', 'bits-as-tensor'])('is read whole from %s', (name) => {
    const file = readFileSync(new URL(`samples/${name}.safetensors`, import.meta.url));
    const table = readSafetensors(file);
    expectTensor(dequantize(table), nibbles);
    const written = readFileSync(new URL('samples/bits-in-metadata.safetensors', import.meta.url));
    expect(Buffer.from(writeSafetensors(table))).toEqual(written);
  });

  test('is what quantize gives', () => {
    const { codes8, scales8, codes4, scales4, biases4 } = sample();
    const expectSame = (a, b) =>
      expect(JSON.parse(JSON.stringify(a))).toEqual(JSON.parse(JSON.stringify(b)));
    expectSame(quantize(signed), { codes: codes8, scales: scales8, bits: 8 });
    expectSame(quantize(nibbles, { bits: 4 }), {
      codes: codes4,
      scales: scales4,
      biases: biases4,
      bits: 4,
    });
  });
});

test.each([8, 4])('quantize to %i bits is within half a step, over several blocks', (bits) =>
  expectNoLeak(() => {
    const x = concat([randomNormal([3001, 100], { seed: 1 }), zeros([1, 100])]);
    const table = quantize(x, { bits });
    const errors = strew.max(strew.abs(strew.sub(dequantize(table), x)), { axes: 1 });
    expect(strew.max(strew.sub(errors, mul(table.scales, 0.5001))).number()).toBe(0);
  }),
);

describe('a quantised table gives the bits of its decoded rows', () => {
  const normal = (rows, width) => randomNormal([rows, width], { seed: rows });
  const TABLES = {
    'bell-shaped': () => normal(2100, 50),
    'far from 0': () => add(normal(1100, 18), 1000),
    'all but equal': () => add(mul(normal(1100, 32), 1e-5), normal(1, 32)),
    'of many magnitudes': () => mul(normal(1100, 16), strew.exp(mul(normal(1100, 1), 15))),
    'too wide for integer dots': () => normal(9, 33_000),
    'as wide as they go': () => add(mul(normal(9, 32_768), 0.01), 1),
  };

  describe.each(Object.keys(TABLES))('%s', (name) => {
    test.each([8, 4])('nearest, %i bits', (bits) =>
      expectNoLeak(() => {
        const table = quantize(TABLES[name](), { bits });
        const rows = dequantize(table);
        const width = rows.shape[1];
        const lopsided = mul(normal(1, width), strew.exp(mul(normal(2, width), 4)));
        const queries = concat([gather(rows, [8, 3]), lopsided, zeros([1, width])]);
        for (const metric of METRICS) {
          const [actual, expected] = [table, rows].map((x) => nearest(x, queries, 5, { metric }));
          expect(found(actual)).toEqual(found(expected));
        }
      }),
    );
  });

  test.each([16, 18, 40, 130, 2100])(
    'bags %i wide, short and long',
    (width) =>
      void scope(() => {
        const ids = randomInt([700], 300, { seed: 2 });
        const [offsets, weights] = [[0, 1, 1, 130, 400], randomNormal([700], { seed: 3 })];
        for (const bits of [8, 4]) {
          const table = quantize(normal(300, width), { bits });
          for (const options of [{ offsets }, { offsets, weights, reduce: 'mean' }]) {
            const expected = embeddingBag(dequantize(table), ids, options);
            expect(hex(embeddingBag(table, ids, options))).toBe(hex(expected));
          }
        }
      }),
  );
});

describe('nearest', () => {
  test('keeps the lower index of a tie, passes over masked rows and leaves places unfilled', () => {
    const table = [[1], [2], [2], [1]];
    expect(found(nearest(table, [1], 3))).toEqual([
      [2, 2, 1],
      [1, 2, 0],
    ]);
    const mask = [false, false, true, true];
    expect(found(nearest(table, [1], 3, { mask }))).toEqual([
      [2, 1, -Infinity],
      [2, 3, -1],
    ]);
    expect(found(nearest(table, [1], 3, { mask, metric: 'l2' }))).toEqual([
      [0, 1, Infinity],
      [3, 2, -1],
    ]);
    expect(found(nearest(zeros([0, 1]), [1], 1))).toEqual([[-Infinity], [-1]]);
  });

  test.each(['float32', 'float16'])('never matches a NaN in %s', (dtype) => {
    const table = tensor([[1], [NaN], [-Infinity]], { dtype });
    expect(found(nearest(table, [1], 3))).toEqual([
      [1, -Infinity, -Infinity],
      [0, 2, -1],
    ]);
    expect(found(nearest(table, [1], 3, { metric: 'l2' }))).toEqual([
      [0, Infinity, Infinity],
      [0, 2, -1],
    ]);
  });

  test('measures small distances far from 0', () => {
    const table = [
      [4096.5, 4096],
      [4096, 4096.25],
      [4096, 4096],
    ];
    expect(found(nearest(table, [4096, 4096], 3, { metric: 'l2' }))).toEqual([
      [0, 0.25, 0.5],
      [2, 1, 0],
    ]);
  });

  test(
    'agrees with topk over many blocks, at any k',
    inScope(() => {
      const table = randomNormal([3000, 24], { seed: 4 });
      const query = randomNormal([24], { seed: 5 });
      for (const k of [1, 600, 3000]) {
        expect(found(nearest(table, query, k))).toEqual(found(strew.topk(matmul(table, query), k)));
      }
    }),
  );
});

describe('filters', () => {
  const line = [[0], [1], [2], [3]];
  const queries = [[0], [3]];
  const best = (filter) => nearest(line, queries, 2, { metric: 'l2', ...filter }).indices.toArray();

  test('take ids for all queries, padded ids and bags', () => {
    expect(best({ among: [2, 2, 0] })).toEqual([
      [0, 2],
      [2, 0],
    ]);
    expect(best({ among: [] })).toEqual([
      [-1, -1],
      [-1, -1],
    ]);
    expect(
      best({
        exclude: [
          [0, -1],
          [3, 1],
        ],
      }),
    ).toEqual([
      [1, 2],
      [2, 0],
    ]);
    expect(best({ among: { ids: [3, 1, 0], offsets: [0, 1] }, exclude: [0] })).toEqual([
      [3, -1],
      [1, -1],
    ]);
    expect(best({ exclude: [0, 9], bounds: 'skip' })).toEqual([
      [1, 2],
      [3, 2],
    ]);
  });

  test('name a bad id or shape', () => {
    expectError(() => best({ exclude: [0, 4] }), 'index', 'exclude[1] is 4');
    expectError(() => best({ among: [[0], [-2]] }), 'index', 'among[1, 0] is -2');
    expectError(() => best({ among: [[0]] }), 'shape', 'among has shape [1, 1]');
    expectError(() => best({ among: { ids: [0] } }), 'argument', 'among.offsets');
    expectError(() => best({ among: { ids: [0], offsets: [0] } }), 'shape', 'an offset for each');
  });

  test('serve a radius graph in a compiled function and in a graph', () => {
    const seen = { ids: Int32Array.of(0, 3), offsets: Int32Array.of(0, 1) };
    const job = (x, exclude) => {
      const { from, to } = strew.within(x, queries, 2, { exclude });
      return gatherReduce(x, from, to, 2);
    };
    expectTensor(compile(job)(line, seen), [[3], [3]]);
    const graph = new strew.Graph();
    graph.input('x', { shape: [null, 1] });
    for (const [name, value] of Object.entries({ queries, ...seen })) graph.constant(name, value);
    const options = { radius: 2, exclude: 'ids', excludeOffsets: 'offsets' };
    graph.op('within', ['x', 'queries'], ['values', 'from', 'to'], options);
    expectTensor(graph.compile({ outputs: ['from'] }).run({ x: line }).from, [1, 2, 2, 1]);
  });
});

describe('what is refused', () => {
  const codes = [Int8Array.of(1, 2), Int8Array.of(3, 4)];
  test.each([
    [{ codes: [[1.5]], scales: 1 }, 'dtype', 'codes has dtype float32'],
    [{ codes, scales: 1, bits: 4 }, 'dtype', 'uint8'],
    [{ codes, scales: 1, bits: 2 }, 'argument', 'bits is 2'],
    [{ codes }, 'argument', 'scales'],
    [{ codes, scales: 1, bias: 1 }, 'argument', "'bias'"],
    [{ codes, scales: [1, 2, 3] }, 'shape', 'scales has shape [3]'],
    [{ codes, scales: 1, biases: [[1, 2]] }, 'shape', 'biases has shape [1, 2]'],
    [{ codes: codes[0], scales: 1 }, 'shape', 'two axes'],
  ])('table %#, by every op', (table, code, words) => {
    expectError(() => dequantize(table), code, /^dequantize:/, words);
    expectError(() => gather(table, [0]), code, /^gather:/, words);
    expectError(() => embeddingBag(table, [[0]]), code, /^embeddingBag:/, words);
    expectError(() => gatherReduce(table, [0], [0], 1), code, /^gatherReduce:/, words);
    expectError(() => gatherDot([[1, 2]], [0], table, [0]), code, /^gatherDot:/, words);
    expectError(() => nearest(table, [1, 2], 1), code, /^nearest:/, words);
    expectError(() => concat([table]), code, /^concat:/, words);
    expectError(() => slice(table, [0]), code, /^slice:/, words);
  });

  test('other arguments', () => {
    const table = { codes, scales: 1 };
    expectError(() => gather(table, [2]), 'index', 'gather: indices[0] is 2');
    expectError(() => gather(table, [0], { axis: 1 }), 'argument', 'axis 0');
    expectError(() => gather(table), 'argument', 'indices');
    expectError(() => embeddingBag(table, [[0]], { dtype: 'int32' }), 'dtype', 'int32');
    expectError(() => embeddingBag(table, [[0]], { weights: [[[1, 2]]] }), 'shape', 'weights');
    expectError(() => nearest(table, [1], 1), 'shape', 'queries [1]');
    expectError(() => nearest(table, [1, 2], 1, { mask: [true] }), 'shape', 'mask');
    expectError(() => nearest(table, [1, 2], 1, { metric: 'l1' }), 'argument', 'cosine');
    expectError(() => quantize([[1, 2, 3]], { bits: 4 }), 'shape', 'even');
    expectError(() => quantize([[1]], { bits: 16 }), 'argument', '8 or 4');
  });
});

describe('in a program', () => {
  test(
    'gathered rows are decoded within a fused step, and a bad index is named',
    inScope(() => {
      const ids = randomInt([500, 7], 90, { seed: 6 });
      for (const bits of [8, 4]) {
        const table = quantize(randomNormal([90, 22], { seed: 7 }), { bits });
        for (const bounds of ['error', 'skip']) {
          const job = (rows, picks) => strew.relu(gather(rows, picks, { bounds }));
          const picks = bounds === 'skip' ? strew.sub(ids, 20) : ids;
          const compiled = compile(job);
          expect(hex(compiled(table, picks))).toBe(hex(job(table, picks)));
          expect(opsOf(compiled)).toEqual(['fused']);
          if (bounds === 'error')
            expectError(() => scope(() => compiled(table, strew.sub(ids, 1))), 'index', '-1');
        }
      }
    }),
  );

  test('a gather of codes and its mean become one bag', () => {
    const table = {
      codes: tensor([Uint8Array.of(0x21), Uint8Array.of(0x63)]),
      scales: tensor(2),
      bits: 4,
    };
    const compiled = compile((rows, ids) => strew.mean(gather(rows, ids), { axes: 1 }));
    expectTensor(compiled(table, [[0, 1]]), [[4, 8]]);
    expect(opsOf(compiled)).toEqual(['embeddingBag']);
    expectError(() => compiled(table, [[0, 2]]), 'index', 'indices[0, 1] is 2');
  });

  test('a dtype survives the fusion of a gather with its sum', () => {
    const [x, ids] = [tensor([[100], [100]], { dtype: 'int8' }), Int32Array.of(0, 1)];
    const job = (rows, picks) => [
      sum(gather(rows, picks), { axes: 0, dtype: 'int32' }),
      strew.segmentReduce(gather(rows, picks), [0, 0], 1, { dtype: 'float32' }),
    ];
    expect(compile(job)(x, ids).map((t) => t.number())).toEqual([200, 200]);
  });

  test('a graph names the members of a table', () => {
    const graph = new strew.Graph();
    graph.constant('codes', [Uint8Array.of(0x21), Uint8Array.of(0x43)]);
    graph.constant('scales', [1, 10]);
    graph.input('query', { shape: [null, 2] });
    graph.op('nearest', ['codes', 'query'], ['values', 'indices'], {
      scales: 'scales',
      bits: 4,
      k: 1,
    });
    expect(graph.node('values').shape).toEqual([null, 1]);
    const program = graph.compile({ outputs: ['values', 'indices'] });
    expect(found(program.run({ query: [[1, 1]] }))).toEqual([[[70]], [[1]]]);
  });
});

test('a quantised table may be an argument of grad', () => {
  const table = { codes: tensor([Uint8Array.of(0x21)]), scales: tensor([2]), bits: 4 };
  const [slopes] = grad((rows) => sum(gather(rows, [0, 0])))(table);
  expect([slopes.scales.toArray(), slopes.bits]).toEqual([[6], 4]);
});

test('no op needs 1 MB beyond a narrow table and its own result', async () => {
  const [rows, width] = [300_000, 16];
  const codes = zeros([rows, width], { dtype: 'int8' });
  const [halves, scales] = [cast(codes, 'float16'), zeros([rows], { dtype: 'float16' })];
  const [table, query] = [{ codes, scales }, randomNormal([width], { seed: 8 })];
  const ids = randomInt([30, 10], rows, { seed: 9 });
  const calls = [
    ...[table, halves].flatMap((x) => [
      () => nearest(x, query, 10, { metric: 'cosine' }),
      () => embeddingBag(x, ids, { dtype: 'float32', reduce: 'mean' }),
      () => gatherDot(x, ids, x, ids),
      () => grad((weights) => sum(embeddingBag(x, ids, { weights })))(zeros(ids.shape)),
    ]),
    ...[codes, halves].flatMap((x) => [
      () => sum(x, { axes: 0, dtype: 'float32' }),
      () => matmul(reshape(x, [-1, 1600]), zeros([1600])),
      () => matmul(zeros([3000]), reshape(x, [3000, -1])),
      () => matmul(zeros([2, 3000]), reshape(x, [3000, -1])),
    ]),
    () => gather(table, slice(ids, [0], [1])),
  ];
  await init({ maxMemoryBytes: memory().bytes + 1e6 });
  try {
    expectError(() => cast(codes, 'float32'), 'memory');
    for (const call of calls) expectNoLeak(call);
  } finally {
    await init({ maxMemoryBytes: 2 ** 32 });
  }
});

test.each([8, 4])('no gradient of a sum holds the rows that it picks, in %i bits', async (bits) => {
  const other = randomNormal([50, 256], { seed: 10 });
  const { codes, ...factors } = quantize(other, { bits });
  const { scales, biases = zeros([50]) } = factors;
  const ids = randomInt([100, 100], 50, { seed: 11 });
  const variables = [scales, biases, randomNormal(ids.shape, { seed: 12 }), other];
  const losses = [
    (table, weights) => embeddingBag(table, ids, { weights, reduce: 'mean' }),
    (table, weights) => gatherReduce(table, ids, ids, 50, { weights }),
    (table, _, b) => gatherDot(table, ids, b, ids),
    (table, _, a) => gatherDot(a, ids, table, ids),
  ];
  await init({ maxMemoryBytes: memory().bytes + 1e6 });
  try {
    expectError(() => gather({ codes, ...factors }, ids), 'memory');
    for (const loss of losses) {
      const slopesOf = (read) =>
        grad((scales, biases, ...rest) =>
          sum(loss(read({ codes, scales, biases, bits }), ...rest)),
        );
      const slopes = slopesOf((table) => table);
      scope(() => {
        const wanted = slopesOf(dequantize)(...variables);
        for (const run of [slopes, compile(slopes)]) {
          run(...variables).forEach((slope, at) => {
            const largest = (x) => strew.max(strew.abs(x)).item();
            expect(largest(strew.sub(slope, wanted[at]))).toBeLessThanOrEqual(
              1e-4 * largest(wanted[at]),
            );
          });
        }
      });
    }
  } finally {
    await init({ maxMemoryBytes: 2 ** 32 });
  }
});

describe('plain numbers', () => {
  test('keep their digits beside float64', () => {
    const one = () => tensor([[1]], { dtype: 'float64' });
    expectTensor(matmul(one(), [0.1]), [0.1], 'float64');
    expectTensor(matmul([0.1], one()), [0.1], 'float64');
    expectTensor(concat([[[0.1]], one()]), [[0.1], [1]], 'float64');
    expectTensor(gatherDot(one(), [0], [[0.1]], [0]), [0.1], 'float64');
  });

  test('are read as the dtype that they add up in', () => {
    expectTensor(sum([0.1, 0.2], { dtype: 'float64' }), 0.1 + 0.2, 'float64');
    expectTensor(sum([2 ** 24 + 1, 2], { dtype: 'int32' }), 2 ** 24 + 3, 'int32');
    expectTensor(strew.segmentReduce(1, [1, 1], 2, { dtype: 'int32' }), [0, 2], 'int32');
    expectTensor(compile((x) => sum(x, { dtype: 'float64' }))([0.1]), 0.1, 'float64');
    expectError(() => sum([1, 0.5], { dtype: 'int32' }), 'dtype', 'x[1] is 0.5');
  });
});
