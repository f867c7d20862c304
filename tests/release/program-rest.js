// The part of release 0.1.0's API that program.js and program-gpu.js do not use.
// It stands for users' code: a line changes only for a break that CHANGELOG.md lists.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import {
  abs,
  add,
  argsort,
  bincount,
  bridges,
  broadcastTo,
  cast,
  clip,
  compile,
  cumsum,
  dequantize,
  dropout,
  embeddingBag,
  fromBytes,
  full,
  Graph,
  gather,
  gatherDot,
  gatherElements,
  gatherNd,
  gatherReduce,
  grad,
  greaterEqual,
  histogram,
  init,
  keep,
  leakyRelu,
  lessEqual,
  logSigmoid,
  matmul,
  mean,
  memory,
  mul,
  nearest,
  nonzero,
  normalize,
  notEqual,
  pow,
  quantize,
  random,
  randomInt,
  randomNormal,
  repeat,
  reshape,
  round,
  scatter,
  scatterElements,
  scatterInPlace,
  scatterNd,
  scatterNdUpdate,
  scope,
  searchSorted,
  segmentArgmax,
  segmentReduce,
  sort,
  sum,
  tensor,
  topk,
  unique,
  valueAndGrad,
  zeros,
} from 'strew';
import { openSafetensors, readSafetensors, readSparse, writeSafetensors } from 'strew/io';
import { loadOnnx } from 'strew/onnx';
import { Adagrad, Adam } from 'strew/optim';
import { loadTflite } from 'strew/tflite';
import { fails, holds, near, rejects, same } from './checks.js';

const require = createRequire(import.meta.url);
const sample = (name) => readFileSync(new URL(`samples/${name}`, import.meta.url));
const ints = (values) => tensor(values, { dtype: 'int32' });
const ROWS = [
  [1, 2],
  [3, 4],
  [5, 6],
];

async function startUp() {
  const bytes = readFileSync(require.resolve('strew/strew.wasm'));
  await init({ wasm: await WebAssembly.compile(bytes), initialMemoryBytes: 2 ** 23 });
  assert.ok(memory().heapBytes >= 2 ** 23);
  same(require('strew/io').readSparse, readSparse);
  same(require('strew/onnx').loadOnnx, loadOnnx);
  same(require('strew/optim').Adam, Adam);
  same(require('strew/tflite').loadTflite, loadTflite);
  same(require('strew/package.json').name, 'strew');
}

async function tensors() {
  const half = tensor({ data: Uint16Array.of(0x3c00, 0xc100), dims: [2], type: 'float16' });
  holds(half, [1, -2.5], 'float16');
  holds(add({ data: Int32Array.of(1, 2), dims: [1, 2] }, 1), [[2, 3]], 'int32');
  same(half.bytes(), Uint8Array.of(0, 0x3c, 0, 0xc1));
  holds(fromBytes(half.bytes(), { dtype: 'float16', shape: [2, 1] }), [[1], [-2.5]], 'float16');
  holds(fromBytes(Int16Array.of(1, -1).buffer, { dtype: 'int16' }), [1, -1], 'int16');

  const x = zeros([2, 2]);
  const view = reshape(x, [4]);
  assert.equal(x.set(Float32Array.of(1, 2, 3, 4.5)), x);
  holds(view, [0, 0, 0, 0]);
  same(x.data({ dtype: 'int64' }), BigInt64Array.of(1n, 2n, 3n, 4n));
  const into = new Float32Array(4);
  assert.equal(x.data({ into }), into);
  same(into, Float32Array.of(1, 2, 3, 4.5));
  const pixels = new Uint8ClampedArray(4);
  assert.equal(await x.read({ dtype: 'uint8', into: pixels }), pixels);
  same(pixels, Uint8ClampedArray.of(1, 2, 3, 4));
  fails('dtype', () => x.data({ into: new Int32Array(4) }));
  fails('shape', () => x.data({ into: new Float32Array(3) }));
  holds(
    x.set([
      [4, 3],
      [2, 1],
    ]),
    [
      [4, 3],
      [2, 1],
    ],
  );
  holds(x.set(view), [
    [0, 0],
    [0, 0],
  ]);

  same([tensor([[7n]]).number(), tensor(true).number(), tensor(0.5).number()], [7, 1, 0.5]);
  same(tensor([1, NaN]).toJSON(), { shape: [2], dtype: 'float32', data: [1, 'NaN'] });
  same(JSON.stringify(tensor([3n])), '{"shape":[1],"dtype":"int64","data":["3"]}');
  const print = 'tensor([1, 2], shape=[2], dtype=int32)';
  same([String(ints([1, 2])), `${ints([1, 2])}`], [print, print]);
  assert.throws(() => structuredClone(x), { name: 'DataCloneError' });
}

function indexing() {
  holds(gather([1, 2, 3], [-1, -4, 3], { bounds: 'edge' }), [1, 1, 3]);
  holds(scatter([9, 9, 9], [0, 2], 1), [1, 9, 1]);
  holds(scatterNd([[1], [1]], 2, [2]), [0, 4]);
  holds(scatterElements(ROWS, [[2, 0]], tensor(0)), [
    [1, 0],
    [3, 4],
    [0, 6],
  ]);
  const options = { reduce: 'min', includeSelf: false, bounds: 'fromEnd', deterministic: false };
  holds(scatterNdUpdate([1, 1], [[-1]], [5], options), [1, 5]);
  holds(scatterElements([1, 1], [-1], [5], options), [1, 5]);
  holds(scatterInPlace(tensor([[1, 1]]), [-1], [[5]], { ...options, axis: 1 }), [[1, 5]]);
  holds(scatter(Uint8Array.of(200), [0], [100], { reduce: 'sum' }), [44], 'uint8');
  holds(add(Uint8Array.of(200), Uint8Array.of(100)), [44], 'uint8');
  holds(gatherElements(ROWS, broadcastTo(ints([[1]]), [3, 1]), { axis: 1 }), [[2], [4], [6]]);
}

function segments() {
  holds(segmentReduce(1, [1, 1, 0], 2), [1, 2]);
  holds(
    segmentReduce(
      [
        [1, 2],
        [3, 4],
      ],
      [
        [0, 1],
        [1, 5],
      ],
      2,
      { bounds: 'skip' },
    ),
    [1, 5],
  );
  holds(segmentArgmax([5, 1, 7, 7], [2, 0, 2, 2], 3), [1, -1, 2], 'int32');
  holds(segmentArgmax([5, 1], [-1, 0], 1, { bounds: 'skip' }), [1], 'int32');
  holds(gatherDot(ROWS, [0, 0], ROWS, [1, 2]), [11, 17]);
  holds(gatherDot(ROWS, 0, ROWS, [1, 9], { bounds: 'skip' }), [11, 0]);
  holds(gatherDot([ROWS], [0], [ROWS], [0]), [[5, 25, 61]]);
  holds(gatherReduce([ROWS], [0], [0], 1, { weights: [[1, 0, 2]] }), [
    [
      [1, 2],
      [0, 0],
      [10, 12],
    ],
  ]);
  holds(gatherReduce(ROWS, [0, -1], [0, 0], 1, { bounds: 'skip', reduce: 'mean' }), [[1, 2]]);
  const bags = { offsets: [0, 2, 3], includeLastOffset: true, paddingIndex: -1, reduce: 'mean' };
  holds(embeddingBag(ROWS, [0, 2, 1], bags), [
    [1, 2],
    [3, 4],
  ]);
  fails('index', () => embeddingBag(ROWS, [0, 1], { offsets: [1] }));
}

function accumulating() {
  const bytes = Int8Array.of(100, 100, 55);
  const column = tensor(bytes, { shape: [3, 1] });
  holds(sum(bytes, { dtype: 'int32' }), 255, 'int32');
  holds(sum(bytes, { dtype: 'int8' }), -1, 'int8');
  holds(mean(bytes, { dtype: 'float32' }), 85);
  holds(cumsum(bytes, { dtype: 'int16' }), [100, 200, 255], 'int16');
  holds(matmul(bytes, bytes, { dtype: 'int32' }), 23025, 'int32');
  holds(segmentReduce(bytes, [0, 0, 0], 1, { dtype: 'int64' }), [255n], 'int64');
  holds(gatherReduce(column, [0, 1], [0, 0], 1, { dtype: 'float64' }), [[200]], 'float64');
  holds(embeddingBag(column, [[0, 2]], { dtype: 'float32', reduce: 'mean' }), [[77.5]]);
  holds(sum([0.1], { dtype: 'float64' }), 0.1, 'float64');
  fails('dtype', () => sum(tensor([1.5]), { dtype: 'int32' }));
}

function tables() {
  const values = [
    [127, 0],
    [0, 254],
    [-127, 127],
  ];
  const table = quantize(values);
  holds(
    table.codes,
    [
      [127, 0],
      [0, 127],
      [-127, 127],
    ],
    'int8',
  );
  same([Array.from(table.scales.data()), table.biases, table.bits], [[1, 2, 1], undefined, 8]);
  holds(dequantize(table), values);
  holds(gather(table, [1, -1], { bounds: 'skip' }), [
    [0, 254],
    [0, 0],
  ]);
  holds(embeddingBag(table, [[0, 1]], { reduce: 'mean' }), [[63.5, 127]]);
  holds(gatherReduce(table, [1], [0], 1, { weights: [2] }), [[0, 508]]);
  holds(gatherDot(table, [1], ROWS, [0]), [508]);

  const { bits, ...parts } = quantize([[-1, 14, 0, 1]], { bits: 4 });
  same([bits, parts.codes.data()], [4, Uint8Array.of(0xf0, 0x21)]);
  const { codes, scales, biases } = readSafetensors(writeSafetensors(parts));
  holds(dequantize({ codes, scales, biases, bits }), [[-1, 14, 0, 1]]);
  holds(dequantize({ codes: [Uint8Array.of(3)], scales: 2, biases: [-4] }), [[2]]);
  fails('argument', () => dequantize({ codes, scales, other: 1 }));

  const best = nearest(ROWS, [1, 0], 2);
  holds(best.values, [5, 3]);
  holds(best.indices, [2, 1], 'int32');
  holds(nearest(table, [[0, 1]], 2, { metric: 'cosine' }).indices, [[1, 2]], 'int32');
  const masked = nearest(
    [
      [0, 0],
      [3, 4],
      [6, 8],
    ],
    [0, 0],
    3,
    { metric: 'l2', mask: [0, 1, 1] },
  );
  holds(masked.values, [5, 10, Infinity]);
  holds(masked.indices, [1, 2, -1], 'int32');
}

function counting() {
  holds(
    bincount(
      [
        [2, 0],
        [2, 2],
      ],
      4,
    ),
    [1, 0, 3, 0],
    'int32',
  );
  holds(bincount([9, 0], 1, { bounds: 'skip' }), [1], 'int32');
  fails('index', () => bincount([1], 1));
  holds(histogram([0, 0.5, 1, 7, NaN], { bins: 2, range: [0, 1] }), [1, 2], 'int32');
  const points = [
    [0, 0],
    [0, 1],
    [3, 3],
  ];
  const means = { weights: [1, 2, 5], reduce: 'mean', fill: -1 };
  holds(histogram(points, { bins: 2, range: [0, 4], ...means }), [
    [1.5, -1],
    [-1, 5],
  ]);
  holds(
    histogram(points, {
      bins: [1, 2],
      range: [
        [0, 4],
        [0, 2],
      ],
    }),
    [[1, 1]],
    'int32',
  );
  fails('argument', () => histogram([0], { bins: 1, range: [1, 0] }));
}

function order() {
  const x = [30, 10, 30, 20];
  holds(sort([2, NaN, 1]), [1, 2, NaN]);
  holds(sort(ROWS, { axis: 0, descending: true }), [
    [5, 6],
    [3, 4],
    [1, 2],
  ]);
  holds(argsort(x), [1, 3, 0, 2], 'int32');
  holds(argsort([x], { axis: 1, descending: true }), [[0, 2, 3, 1]], 'int32');
  holds(topk(x, 3).indices, [0, 2, 3], 'int32');
  holds(topk(ROWS, 1, { axis: 0, largest: false }).values, [[1, 2]]);
  fails('shape', () => topk(x, 5));
  fails('argument', () => topk(x, -1));
  const { values, inverse, counts } = unique(x);
  holds(values, [10, 20, 30]);
  holds(inverse, [2, 0, 2, 1], 'int32');
  holds(counts, [1, 1, 2], 'int32');
  holds(
    unique(
      [
        [2, 1],
        [1, 2],
        [2, 1],
      ],
      { axis: 0 },
    ).values,
    [
      [1, 2],
      [2, 1],
    ],
  );
  holds(searchSorted(values, [20, 25]), [1, 2], 'int32');
  holds(searchSorted(values, 20, { side: 'right' }), 2, 'int32');
  holds(gatherNd(x, nonzero([1, 0, 0, 2])), [30, 20]);
  holds(cumsum(counts, { exclusive: true }), [0, 1, 2], 'int32');
  holds(cumsum(ROWS, { axis: 0 }), [
    [1, 2],
    [4, 6],
    [9, 12],
  ]);
  holds(cumsum([true, true]), [1, 2], 'int32');
  holds(repeat(values, counts), [10, 20, 30, 30]);
  holds(repeat([1, 2], 2), [1, 1, 2, 2]);
  fails('argument', () => repeat([1], -1));
}

function arithmetic() {
  holds(broadcastTo([1, 2], [2, 2]), [
    [1, 2],
    [1, 2],
  ]);
  holds(abs(ints([-2, 3])), [2, 3], 'int32');
  holds(round([0.5, 1.5, -2.5]), [0, 2, -2]);
  holds(pow([2, 9], [3, 0.5]), [8, 3]);
  holds(pow(ints([2]), 5), [32], 'int32');
  fails('argument', () => pow(ints([2]), -1));
  holds(clip([-5, 1, 5], 0, 2), [0, 1, 2]);
  holds(clip([-5, 5], 0, Infinity), [0, 5]);
  holds(lessEqual([2, 3, NaN], 2), [true, false, false], 'bool');
  holds(greaterEqual([1, 2], 2), [false, true], 'bool');
  holds(notEqual([2, NaN], 2), [false, true], 'bool');
  holds(add([true, false], [true, false]), [true, false], 'bool');
  holds(mul(tensor([1], { dtype: 'float16' }), ints([3])), [3], 'float16');
  holds(add(tensor([0], { dtype: 'float64' }), [0.1]), [0.1], 'float64');
  holds(cast(ints([300]), 'uint8'), [44], 'uint8');
  fails('dtype', () => add(Uint8Array.of(1), 300));
  near(logSigmoid([0]), [-Math.LN2]);
  near(leakyRelu([-1, 2]), [-0.01, 2]);
  holds(leakyRelu([-1], { slope: 0.5 }), [-0.5]);
  near(
    normalize([
      [3, 4],
      [0, 0],
    ]),
    [0.6, 0.8, 0, 0],
  );
  near(normalize([[3], [4]], { axis: 0, epsilon: 10 }), [0.3, 0.4]);
}

// A seed must keep giving the same values, or a stored run could not be repeated.
function randomValues() {
  near(random([3], { seed: 7 }), [0.90848, 0.73528, 0.690317]);
  near(randomNormal([3], { seed: 7n }), [1.716038, -0.379457, 1.344811]);
  holds(randomInt([4], 10, { seed: Int32Array.of(7) }), [1, 6, 7, 3], 'int32');
  holds(dropout([1, 1, 1, 1], 0.5, { seed: ints(7) }), [0, 2, 0, 2]);
  fails('argument', () => random([1]));
}

function gradients() {
  const loss = ({ w, b }, [u, v]) => sum(add(mul(w, u), mul(b, v)));
  const [value, [model, [du, dv]]] = valueAndGrad(loss)({ w: [1, 2], b: 3 }, [
    tensor([4, 5]),
    tensor(6),
  ]);
  holds(value, 50);
  holds(model.w, [4, 5]);
  holds(model.b, 12);
  holds(du, [1, 2]);
  holds(dv, 6);
  holds(grad((x, _unused) => sum(x))([1], ints([5]))[1], [0], 'int32');
  holds(grad((x) => sum(x))(tensor([1], { dtype: 'float16' }))[0], [1], 'float16');
  holds(grad((x) => sum(clip(x, 0, 1)))([0, 2])[0], [1, 0]);
  holds(grad((x) => sum(topk(x, 1).values))([1, 3])[0], [0, 1]);
  holds(grad((x) => sum(gatherDot(x, [0], x, [1])))(ROWS)[0], [
    [3, 4],
    [1, 2],
    [0, 0],
  ]);
  holds(grad((q) => sum(nearest(ROWS, q, 1).values))([1, 0])[0], [5, 6]);
  const binned = (weights) => sum(histogram([0, 9], { bins: 1, range: [0, 1], weights }));
  holds(grad(binned)([2, 3])[0], [1, 0]);
  const codes = tensor([[1, 2]], { dtype: 'int8' });
  holds(grad((scales) => sum(dequantize({ codes, scales })))([1])[0], [3]);
  fails('argument', () => grad((x) => sum(scatterInPlace(x, [0], [1])))([1]));
  fails('argument', () => grad((x) => sum(x.set([1])))([1]));
}

function optimisers() {
  const w = tensor([[1], [2]]);
  const settings = { rate: 0.5, beta1: 0.5, beta2: 0.75, epsilon: 0 };
  const adam = new Adam(w, settings);
  adam.step([[3], [-1]]);
  near(w, [0.5, 2.5]);
  const state = adam.state();
  same(Object.keys(state).sort(), ['mean', 'meanSquare', 'step']);
  holds(state.mean, [[1.5], [-0.5]]);
  holds(state.meanSquare, [[2.25], [0.25]]);
  holds(state.step, 1, 'int32');

  const file = readSafetensors(writeSafetensors({ w, ...state }));
  const resumed = new Adam(file.w, { ...settings, state: file });
  for (const optimizer of [adam, resumed]) {
    optimizer.rate = 0.25;
    optimizer.stepRows([0, 0, -1], [[1], [2], [9]], { bounds: 'skip' });
  }
  near(w, [0.25, 2.5]);
  same([file.w.data(), adam.rate], [w.data(), 0.25]);
  fails('argument', () => new Adam(w, { state: {} }));
  adam.dispose();
  fails('disposed', () => adam.step([[1], [1]]));

  const half = tensor([1], { dtype: 'float16' });
  const adagrad = new Adagrad(half, { rate: 0.5, epsilon: 1, state: { sumOfSquares: [0] } });
  adagrad.step([1]);
  holds(half, [0.75], 'float16');
  holds(adagrad.state().sumOfSquares, [1]);
  same([new Adam(w).rate, new Adagrad(w).rate], [0.001, 0.01]);
}

function graphs() {
  const g = new Graph();
  g.input('x', { shape: [null] });
  g.input('n', { shape: [], dtype: 'int32' });
  g.constant('ids', [0, 0, 1], { dtype: 'int32', layout: 'NHWC' });
  g.constant('size', [3, 1], { dtype: 'int32' });
  g.constant(
    'codes',
    [
      [1, 2],
      [3, 4],
    ],
    { dtype: 'int8' },
  );
  g.constant('scales', [1, 2]);
  g.constant('biases', [0, 1]);
  g.constant('offsets', [0], { dtype: 'int32' });
  g.op('segmentReduce', ['x', 'ids'], 'totals', { count: 'n' });
  g.op('reshape', ['x', 'size'], 'column');
  g.op('topk', ['x'], ['values', 'indices'], { k: 1 });
  g.op('unique', ['x'], ['distinct', 'inverse', 'counts']);
  g.op('addGrad', ['column'], ['dx', 'db'], { xShape: [3, 1], yShape: [1] });
  g.op('dequantize', ['codes', 'scales'], 'rows', { biases: 'biases', indices: 'ids', bits: 8 });
  g.op('embeddingBag', ['codes', 'ids'], 'bags', {
    scales: 'scales',
    offsets: 'offsets',
    weights: 'x',
  });
  g.op('gatherDot', ['codes', 'ids', 'codes', 'ids'], 'dots', {
    aScales: 'scales',
    bScales: 'scales',
    aBits: 8,
  });
  same(g.node('distinct').shape, [null]);
  same(JSON.parse(JSON.stringify(g)).inputs, ['x', 'n']);

  const outputs = ['totals', 'column', 'indices', 'distinct', 'db', 'rows', 'bags', 'dots'];
  const program = g.compile({ outputs });
  same(program.toJSON(), { inputs: ['x', 'n'], outputs });
  const results = program.run({ x: [1, 2, 2], n: 3 });
  holds(results.totals, [3, 2, 0]);
  holds(results.column, [[1], [2], [2]]);
  holds(results.indices, [1], 'int32');
  holds(results.distinct, [1, 2]);
  holds(results.db, [5]);
  holds(results.rows, [
    [1, 2],
    [1, 2],
    [7, 9],
  ]);
  holds(results.bags, [[15, 22]]);
  holds(results.dots, [5, 5, 100]);
}

function compiledFunctions() {
  const model = {
    w: tensor([2]),
    scale: compile(function (x) {
      return mul(x, this.w);
    }),
  };
  holds(model.scale([3]), [6]);
  const nested = compile(({ a, list: [b] }, label) => ({ total: add(a, b), label, n: a.length }));
  const { total, label, n } = nested({ a: [1, 2], list: [tensor([3, 4])] }, 'first');
  holds(total, [4, 6]);
  same([label, n], ['first', 2]);
  holds(compile((table, ids) => gather(table, ids))(quantize([[127, 0]]), [0]), [[127, 0]]);
  const thinned = compile((x, seed) => dropout(x, 0.5, { seed }));
  same(
    thinned([1, 1, 1, 1], Int32Array.of(7)).data(),
    dropout([1, 1, 1, 1], 0.5, { seed: 7 }).data(),
  );
  const square = compile((x) => sum(mul(x, x)));
  holds(grad((x) => square(x))([3])[0], [6]);
  holds(compile((x) => add(square(x), 1))([3]), 10);
  const fused = compile((x) => add(mul(x, x), 1));
  fused(full([64], 2));
  same(
    fused.explain().map(({ op, device }) => [op, device]),
    [['fused', 'wasm']],
  );
}

function frameworks() {
  const known = new Set(bridges().map(({ framework, type }) => `${framework} ${type}`));
  const released = {
    libnd4j: `add add_bp`,
    onnx: `Add ArgMax Cast CastLike Concat Constant ConstantOfShape Div Equal Exp Expand
      Flatten Floor Gather GatherElements GatherND Gemm Greater Identity Less Log
      LogSoftmax MatMul Max Min Mul Neg Range ReduceMax ReduceMean ReduceMin ReduceSum
      Relu Reshape Scatter ScatterElements ScatterND Shape Sigmoid Slice Softmax Sqrt
      Squeeze Sub Sum Tanh Transpose Unsqueeze Where Abs And BatchNormalization Ceil Clip
      DequantizeLinear Dropout DynamicQuantizeLinear Elu Erf Gelu GreaterOrEqual IsNaN
      LayerNormalization LeakyRelu LessOrEqual MatMulInteger Mod Not Or Pow Reciprocal
      ReduceL2 ReduceProd Round Softplus Xor ArgMin Compress CumSum NonZero OneHot Pad
      Size Split Tile TopK Unique`,
    paddle: `elementwise_add elementwise_add_grad gather gather_grad gather_nd lookup_table_v2
      reshape reshape2 scatter scatter_nd_add`,
    tflite: `ADD GATHER GATHER_ND RESHAPE SCATTER_ND ABS BATCH_MATMUL CAST CONCATENATION
      DEQUANTIZE DIV EMBEDDING_LOOKUP EQUAL EXP EXPAND_DIMS FILL FULLY_CONNECTED GREATER
      GREATER_EQUAL L2_NORMALIZATION LESS LESS_EQUAL LOG LOGISTIC LOG_SOFTMAX MAXIMUM
      MEAN MINIMUM MUL NEG NOT_EQUAL PACK REDUCE_MAX REDUCE_MIN REDUCE_PROD RELU RELU6
      RELU_N1_TO_1 SEGMENT_SUM SELECT SELECT_V2 SHAPE SOFTMAX SQRT SQUEEZE STRIDED_SLICE
      SUB SUM TANH TOPK_V2 TRANSPOSE UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN
      UNSORTED_SEGMENT_SUM`,
  };
  for (const [framework, types] of Object.entries(released)) {
    for (const type of types.split(/\s+/)) assert.ok(known.has(`${framework} ${type}`), type);
  }
}

function models() {
  // y = Gather(table, ids), with the table in a second file.
  const data = Float32Array.of(10, 20, 30);
  for (const externalData of [
    { 'lookup.onnx.data': data },
    new Map([['lookup.onnx.data', data.buffer]]),
  ]) {
    const graph = loadOnnx(sample('lookup.onnx'), { externalData });
    same(graph.modelOps, [{ type: 'Gather', inputs: ['table', 'ids'], outputs: ['y'] }]);
    holds(graph.compile().run({ ids: [2] }).y, [30]);
  }
  fails('format', () => loadOnnx(sample('lookup.onnx')));

  // The mean of rows of an int8 table, a dense layer, and the best two of its three scores.
  const graph = loadTflite(sample('classifier.tflite'));
  assert.ok(graph instanceof Graph);
  same([graph.inputs, graph.outputs], [['serve_ids:0'], ['call:0', 'call:1']]);
  same([graph.modelOps[0].type, graph.node('ids').shape], ['GATHER', [null, null]]);
  const results = graph.compile().run({ ids: [[0, 2]] });
  holds(results.scores, [[3, 2]]);
  holds(results.classes, [[1, 0]], 'int32');
  same(Object.keys(results), ['call:0', 'call:1']);
  fails('format', () => loadTflite(sample('lookup.onnx')));
}

async function files() {
  // [[1, 0, 2], [0, 3, 0]] in CSR form.
  const { shape, rows, columns, values } = readSparse(sample('matrix.npz'));
  same(shape, [2, 3]);
  holds(rows, [0, 0, 1], 'int32');
  holds(columns, [0, 2, 1], 'int32');
  holds(values, [1, 2, 3], 'float64');

  const bytes = writeSafetensors({ table: ROWS }, { metadata: { version: '3' } });
  // Stands in for a server, so the address below is never contacted.
  async function fetch(_url, { headers }) {
    const [first, last] = new Headers(headers).get('Range').match(/\d+/g).map(Number);
    const part = bytes.slice(first, last + 1);
    const range = `bytes ${first}-${first + part.length - 1}/${bytes.length}`;
    return new Response(part, { status: 206, headers: { 'Content-Range': range, ETag: '"1"' } });
  }
  const { signal } = new AbortController();
  for (const [source, options] of [
    [new Blob([bytes])],
    [
      async (start, end) => bytes.subarray(start, end),
      { cacheBytes: 0, timeoutMs: 60_000, signal },
    ],
    ['https://strew.invalid/table.safetensors', { fetch }],
    [new URL('https://strew.invalid/table.safetensors'), { fetch }],
  ]) {
    const file = await openSafetensors(source, options);
    same(file.metadata, { version: '3' });
    same(file.tensors, { table: { dtype: 'float32', shape: [3, 2] } });
    holds(await file.read('table', { signal }), ROWS);
    holds(await file.gather('table', [2, -1], { bounds: 'skip', signal }), [
      [5, 6],
      [0, 0],
    ]);
    await rejects('index', file.gather('table', [3]));
    await rejects('argument', file.read('other'));
    const stopped = { signal: AbortSignal.abort('enough') };
    await assert.rejects(file.read('table', stopped), (reason) => reason === 'enough');
  }
  await rejects('format', openSafetensors(new Blob(['<html>'])));
}

// Synchronous, so that the collector cannot change the counts.
function lifetimes() {
  const w = tensor([1]);
  const before = memory().tensors;
  const [map, set] = scope(() => {
    new Adam(w).step([1]);
    return [new Map([['a', tensor(1)]]), new Set([tensor(2)])];
  });
  same([map.get('a').item(), [...set][0].item(), memory().tensors], [1, 2, before + 2]);
  let optimizer;
  scope(() => {
    optimizer = keep(new Adagrad(w));
  });
  optimizer.step([1]);
  optimizer[Symbol.dispose ?? Symbol.for('Symbol.dispose')]();
  same(memory().tensors, before + 2);
}

for (const part of [
  startUp,
  tensors,
  indexing,
  segments,
  accumulating,
  tables,
  counting,
  order,
  arithmetic,
  randomValues,
  gradients,
  optimisers,
  graphs,
  compiledFunctions,
  frameworks,
  models,
  files,
  lifetimes,
]) {
  await part();
}
console.log('passed');
