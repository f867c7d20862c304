// A program written against release 0.1.0. It must keep working, so it is never edited.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import {
  add,
  addGrad,
  arange,
  argmax,
  bridges,
  cast,
  compile,
  concat,
  div,
  embeddingBag,
  equal,
  exp,
  floor,
  full,
  Graph,
  gather,
  gatherElements,
  gatherGrad,
  gatherNd,
  gatherReduce,
  grad,
  greater,
  info,
  init,
  keep,
  less,
  log,
  logSoftmax,
  matmul,
  max,
  maximum,
  mean,
  memory,
  min,
  minimum,
  mul,
  neg,
  registerBridge,
  relu,
  reshape,
  StrewError,
  scatter,
  scatterElements,
  scatterInPlace,
  scatterNd,
  scatterNdUpdate,
  scope,
  segmentReduce,
  segmentSoftmax,
  sigmoid,
  slice,
  softmax,
  sqrt,
  stopGradient,
  sub,
  sum,
  Tensor,
  tanh,
  tensor,
  transpose,
  valueAndGrad,
  where,
  zeros,
} from 'strew';
import { readNpy, readNpz, readSafetensors, writeNpy, writeSafetensors } from 'strew/io';
import { loadOnnx } from 'strew/onnx';

const require = createRequire(import.meta.url);
const same = assert.deepEqual;

function holds(t, values, dtype = 'float32') {
  assert.ok(t instanceof Tensor);
  same([t.toArray(), t.dtype], [values, dtype]);
}

function near(t, values) {
  same(t.size, values.length);
  for (const [i, value] of t.data().entries()) {
    assert.ok(Math.abs(value - values[i]) < 1e-5, `element ${i} is ${value}, not ${values[i]}`);
  }
}

const withCode = (code) => (error) => error instanceof StrewError && error.code === code;
const fails = (code, call) => assert.throws(call, withCode(code));

const ints = (values) => tensor(values, { dtype: 'int32' });
const ROWS = [
  [1, 2],
  [3, 4],
  [5, 6],
];
const WIDE = [
  [1, 2, 3],
  [4, 5, 6],
];

async function startUp() {
  fails('init', () => tensor([1]));
  await assert.rejects(init({ thread: 1 }), withCode('argument'));
  await init({ threads: 1, wasm: readFileSync(require.resolve('strew/strew.wasm')) });
  await init();
  await assert.rejects(init({ threads: 2 }), withCode('init'));
  same([info().simd, info().threads, info().webgpu], ['WASM', 1, null]);
  same(require('strew').Tensor, Tensor);
  assert.ok(WebAssembly.validate(readFileSync(require.resolve('strew/strew-threads.wasm'))));
}

async function tensors() {
  const x = tensor(Int16Array.of(1, 2, 3, 4, 5, 6), { shape: [2, 3] });
  same([x.shape, x.size, x.dtype, x.device], [[2, 3], 6, 'int16', 'wasm']);
  assert.ok(Object.isFrozen(x.shape));
  same(x.data(), Int16Array.of(1, 2, 3, 4, 5, 6));
  same(await x.read(), x.data());
  holds(await x.to('wasm'), WIDE, 'int16');
  assert.match(x.toString(), /1, 2, 3/);
  x.data().fill(0);
  holds(x, WIDE, 'int16');
  same([tensor([[7]]).item(), tensor(7n).item(), tensor(true).item()], [7, 7n, true]);
  holds(tensor([Uint8Array.of(1), Uint8Array.of(2)]), [[1], [2]], 'uint8');
  holds(tensor(tensor([1.5]), { dtype: 'int8' }), [1], 'int8');
  holds(zeros([2]), [0, 0]);
  holds(zeros(ints([1, 2]), { dtype: 'bool' }), [[false, false]], 'bool');
  holds(full([2n], 3n), [3n, 3n], 'int64');
  holds(full([ints(1)], 3, { dtype: 'uint8' }), [3], 'uint8');
  holds(arange(3), [0, 1, 2], 'int32');
  holds(arange(2, { dtype: 'float64' }), [0, 1], 'float64');

  const arrays = {
    bool: Uint8Array,
    int8: Int8Array,
    uint8: Uint8Array,
    int16: Int16Array,
    uint16: Uint16Array,
    int32: Int32Array,
    uint32: Uint32Array,
    int64: BigInt64Array,
    uint64: BigUint64Array,
    float16: Float32Array,
    float32: Float32Array,
    float64: Float64Array,
  };
  for (const [dtype, type] of Object.entries(arrays)) {
    const data = gather(tensor([0, 1], { dtype }), [1, 0]).data();
    same([data.constructor, Array.from(data, Number)], [type, [1, 0]]);
  }
}

function gathers() {
  holds(gather(ROWS, [2, 0]), [
    [5, 6],
    [1, 2],
  ]);
  holds(gather(ROWS, 1), [3, 4]);
  holds(gather(WIDE, BigInt64Array.of(2n, 0n), { axis: -1 }), [
    [3, 1],
    [6, 4],
  ]);
  holds(gather(WIDE, [2, 0], { axis: 1, batchDims: 1, bounds: undefined }), [3, 4]);
  holds(gather([1, 2, 3], [-1], { bounds: 'fromEnd' }), [3]);
  holds(gather([1, 2, 3], [-1, -4, 3], { bounds: 'clamp' }), [3, 1, 3]);
  holds(gather([1, 2, 3], [-1, 1, 3], { bounds: 'skip' }), [0, 2, 0]);
  fails('index', () => gather([1, 2, 3], [-1], { bounds: 'error' }));
  holds(
    gatherNd(WIDE, [
      [1, 2],
      [0, 0],
    ]),
    [6, 1],
  );
  holds(gatherNd(WIDE, [[2], [9]], { batchDims: 1, bounds: 'skip' }), [3, 0]);
  holds(gatherElements(WIDE, [[1, 0, 1]]), [[4, 2, 6]]);
  holds(gatherElements(WIDE, [[-1], [0]], { axis: 1, bounds: 'fromEnd' }), [[3], [4]]);
}

function scatters() {
  holds(gatherGrad([1, 2, 4], [2, 0, 2], [3], { deterministic: true }), [2, 0, 5]);
  holds(gatherGrad([1, 2], [1, 0], [2, 2], { axis: 1, batchDims: 1 }), [
    [0, 1],
    [2, 0],
  ]);
  holds(scatterNd([[3], [0], [3]], [1, 2, 4], [4]), [2, 0, 0, 5]);
  holds(scatterNd([[9], [0]], [1, 2], [2], { bounds: 'skip' }), [2, 0]);
  holds(scatterNd([], [], [2]), [0, 0]);

  const x = tensor([9, 9, 9]);
  const firsts = { replace: 2, sum: 12, prod: 18, min: 1, max: 9, mean: 4 };
  for (const [reduce, first] of Object.entries(firsts)) {
    holds(scatter(x, [0, 0], [1, 2], { reduce }), [first, 9, 9]);
    holds(scatterNdUpdate(x, [[0], [0]], [1, 2], { reduce }), [first, 9, 9]);
    holds(scatterElements(x, [0, 0], [1, 2], { reduce }), [first, 9, 9]);
  }
  holds(scatter(x, [0, 0], [1, 2], { reduce: 'max', includeSelf: false }), [2, 9, 9]);
  holds(scatter(WIDE, [1], [[0], [0]], { axis: 1 }), [
    [1, 0, 3],
    [4, 0, 6],
  ]);
  holds(scatterElements(WIDE, [[2], [0]], [[7], [8]], { axis: 1 }), [
    [1, 2, 7],
    [8, 5, 6],
  ]);

  const view = reshape(x, [1, 3]);
  assert.equal(scatterInPlace(x, [2, 2], [1, 1], { reduce: 'sum' }), x);
  fails('index', () => scatterInPlace(x, [0, 3], [0, 0]));
  holds(x, [9, 9, 11]);
  holds(view, [[9, 9, 9]]);
}

function segments() {
  holds(segmentReduce([5, 1, 7], [2, 0, 2], 3), [1, 0, 12]);
  holds(segmentReduce([5, 1, 7], [2, 0, 2], 3, { reduce: 'max', fill: -1 }), [1, -1, 7]);
  near(segmentSoftmax([3, 8, 3, 1], [0, 1, 0, -1], 2, { bounds: 'skip' }), [0.5, 1, 0.5, 0]);
  holds(gatherReduce(ROWS, [0, 2], [1, 1], 2, { weights: [10, 1] }), [
    [0, 0],
    [15, 26],
  ]);
  holds(gatherReduce(ROWS, [0, 2], [1, 1], 2, { reduce: 'min', fill: 9 }), [
    [9, 9],
    [1, 2],
  ]);
  holds(embeddingBag(ROWS, [0, 2, 1], { offsets: [0, 2], weights: [1, 1, 2] }), [
    [6, 8],
    [6, 8],
  ]);
  holds(embeddingBag(ROWS, [[0, 1, -1]], { reduce: 'mean', bounds: 'skip' }), [[2, 3]]);
  holds(embeddingBag(tensor(ROWS, { dtype: 'float16' }), [[0, 1]]), [[4, 6]], 'float16');
}

function shapes() {
  same(reshape(WIDE, [0, -1, 1]).shape, [2, 3, 1]);
  same(reshape(zeros([2, 0]), [0, 5], { allowZero: true }).shape, [0, 5]);
  holds(transpose(WIDE), [
    [1, 4],
    [2, 5],
    [3, 6],
  ]);
  same(transpose(zeros([2, 3, 4]), [1, 2, 0]).shape, [3, 4, 2]);
  holds(concat([[1], [2, 3]]), [1, 2, 3]);
  holds(
    concat(
      [
        [[1], [2]],
        [[3], [4]],
      ],
      { axis: 1 },
    ),
    [
      [1, 3],
      [2, 4],
    ],
  );
  holds(slice(WIDE, [0, -2]), [
    [2, 3],
    [5, 6],
  ]);
  holds(slice(WIDE, [1], [Infinity, 1]), [[4]]);
}

function arithmetic() {
  holds(add(ROWS, [10, 20]), [
    [11, 22],
    [13, 24],
    [15, 26],
  ]);
  holds(add(ints([1]), 1), [2], 'int32');
  holds(add(ints([1]), [1]), [2], 'int32');
  holds(add(ints([1]), Uint32Array.of(1)), [2n], 'int64');
  holds(sub(1, [3]), [-2]);
  holds(mul(ints([3]), 0.5), [1.5]);
  holds(div(ints([7, -7]), 2, { rounding: 'trunc' }), [3, -3], 'int32');
  holds(minimum([1, 5, NaN], 2), [1, 2, NaN]);
  holds(maximum([1, 5], 2), [2, 5]);
  holds(less([1, 2], 2), [true, false], 'bool');
  holds(greater([2, 3], 2), [false, true], 'bool');
  holds(equal([1, 2], 2), [false, true], 'bool');
  holds(where([true, false], [1, 2], [3, 4]), [1, 4]);
  holds(neg([1]), [-1]);
  holds(floor([-1.5]), [-2]);
  holds(relu(ints([-1, 2])), [0, 2], 'int32');
  holds(sqrt(ints([9])), [3]);
  near(exp([1]), [Math.E]);
  near(log([2]), [Math.LN2]);
  near(sigmoid([1]), [1 / (1 + Math.exp(-1))]);
  near(tanh([1]), [Math.tanh(1)]);
  holds(cast([-1.9, 300, NaN], 'int8'), [-1, 127, 0], 'int8');
  holds(matmul(WIDE, ROWS), [
    [22, 28],
    [49, 64],
  ]);
  holds(matmul(ROWS, [1, 1]), [3, 7, 11]);
  const [dx, dy] = addGrad(WIDE, [2, 3], [3]);
  holds(dx, WIDE);
  holds(dy, [5, 7, 9]);
}

function reductions() {
  holds(sum(WIDE), 21);
  holds(sum(WIDE, { axes: -1, keepDims: true }), [[6], [15]]);
  holds(sum(WIDE, { axes: [] }), WIDE);
  holds(sum([true, true]), 2, 'int32');
  holds(mean(WIDE, { axes: [0] }), [2.5, 3.5, 4.5]);
  holds(max(WIDE, { axes: 1 }), [3, 6]);
  holds(min(WIDE), 1);
  holds(argmax([1, 5, 5]), 1, 'int32');
  holds(argmax(WIDE, { axis: 0 }), [1, 1, 1], 'int32');
  near(softmax([[0], [Math.log(3)]], { axis: 0 }), [0.25, 0.75]);
  near(logSoftmax([4, 4]), [-Math.LN2, -Math.LN2]);
}

function gradients() {
  holds(grad((x) => sum(gather(x, [1, 1, 2])))(ROWS)[0], [
    [0, 0],
    [2, 2],
    [1, 1],
  ]);
  const [value, [dx, dy]] = valueAndGrad((x, y) => sum(mul(x, y)))([1, 2], tensor([3, 4]));
  holds(value, 11);
  holds(dx, [3, 4]);
  holds(dy, [1, 2]);
  holds(grad((x) => mul(x, stopGradient(x)))(3)[0], 3);
  holds(grad((x) => max(x))([2, 2, 1])[0], [0.5, 0.5, 0]);
  holds(grad((x) => grad((y) => mul(y, mul(y, y)))(x)[0])(2)[0], 12);
  const bagged = (table, weights) => sum(embeddingBag(table, [[0, 2]], { weights }));
  const [dTable, dWeights] = grad(bagged)(ROWS, [[2, 3]]);
  holds(dTable, [
    [2, 2],
    [0, 0],
    [3, 3],
  ]);
  holds(dWeights, [[3, 11]]);
}

async function graphs() {
  const g = new Graph();
  g.input('ids', { shape: [null], dtype: 'int32', layout: 'NHWC' });
  g.constant('table', ROWS.flat(), { shape: [3, 2], dtype: 'float64' });
  g.op('gather', ['table', 'ids'], 'h', { axis: 0 });
  g.op('add', ['h', 'h'], 'h');
  g.op('sum', 'h', ['total']);
  fails('graph', () => g.input('ids'));
  same(
    [g.inputs, g.has('h'), g.has('nothing'), g.node('ids').layout],
    [['ids'], true, false, 'NHWC'],
  );
  const { name, shape, dtype, op, inputs, label } = g.node('h');
  same(
    [name, shape, dtype, op, inputs],
    ['h', [null, 2], 'float64', 'add', ['h_var_1', 'h_var_1']],
  );
  assert.match(label, /^h_op_\d+$/);
  same(
    g.nodes().map(({ kind }) => kind),
    ['input', 'constant', 'variable', 'variable', 'variable'],
  );

  g.outputs = ['total'];
  holds(g.compile().run({ ids: [0] }).total, 6, 'float64');
  const program = g.compile({ outputs: ['h'] });
  g.dispose();
  fails('disposed', () => g.nodes());
  holds(
    program.run({ ids: [2, 0] }).h,
    [
      [10, 12],
      [2, 4],
    ],
    'float64',
  );
  for (const options of [undefined, { device: 'auto' }, { device: 'wasm' }]) {
    holds((await program.runAsync({ ids: ints([1]) }, options)).h, [[6, 8]], 'float64');
  }
  const step = program.explain().at(-1);
  same([step.device, step.outputs, Array.isArray(step.inputs)], ['wasm', ['h'], true]);
  same([typeof step.op, typeof step.label, typeof step.reason], ['string', 'string', 'string']);
  fails('index', () => program.run({ ids: [3] }));
  fails('graph', () => program.run({ other: [0] }));
  program.dispose();
  fails('disposed', () => program.run({ ids: [0] }));
}

async function compiledFunctions() {
  const spread = compile((x, from, to, count) => ({
    y: segmentReduce(gather(x, from), to, count),
  }));
  holds(spread(tensor(ROWS), [0, 1, 1], [1, 0, 1], 2).y, [
    [3, 4],
    [4, 6],
  ]);
  same(
    spread.explain().map(({ op }) => op),
    ['gatherReduce'],
  );
  holds((await spread.async(ROWS, [2], [0], 1)).y, [[5, 6]]);
  spread.dispose();
  fails('disposed', () => spread(ROWS, [2], [0], 1));
  holds(compile((x) => grad((t) => sum(mul(t, t)))(x)[0])([1, 2]), [2, 4]);
  fails('graph', () => compile((x) => x.item())([1]));
}

function frameworks() {
  const known = bridges().map(({ framework, type }) => `${framework} ${type}`);
  for (const one of ['paddle gather', 'tflite SCATTER_ND', 'libnd4j add_bp', 'onnx ScatterND']) {
    assert.ok(known.includes(one), one);
  }
  // The manual's own example. It must still register once the library has this op itself.
  const leakyRelu = (graph, { inputs: [x], outputs: [y], attrs }) => {
    graph.constant(`${y}/alpha`, attrs.alpha ?? 0.01, { dtype: graph.node(x).dtype });
    graph.op('mul', [x, `${y}/alpha`], `${y}/scaled`);
    graph.op('maximum', [x, `${y}/scaled`], y);
  };
  registerBridge('onnx', 'LeakyRelu', leakyRelu);
  fails('graph', () => registerBridge('onnx', 'LeakyRelu', leakyRelu));

  const g = new Graph();
  g.input('x', { shape: [3] });
  g.constant('i', [2, 0], { dtype: 'int32' });
  g.constant('at', [[1], [2]], { dtype: 'int32' });
  g.constant('size', [3], { dtype: 'int32' });
  g.convert('paddle', {
    type: 'gather',
    inputs: { X: ['x'], Index: ['i'] },
    outputs: { Out: ['a'] },
  });
  g.convert('tflite', { type: 'SCATTER_ND', inputs: ['at', 'a', 'size'], outputs: ['b'] });
  g.convert('libnd4j', { type: 'add', name: 'sum', inputs: ['b', 'x'], outputs: ['c'] });
  g.convert('onnx', { type: 'LeakyRelu', inputs: ['c'], outputs: ['d'], attrs: { alpha: 0.5 } });
  g.convert('onnx', {
    type: 'ReduceSum',
    inputs: ['d'],
    outputs: ['e'],
    attrs: { keepdims: 0 },
    opset: 13,
  });
  const { d, e } = g.compile({ outputs: ['d', 'e'] }).run({ x: [-4, 1, 6] });
  holds(d, [-2, 7, 2]);
  holds(e, 7);
}

function files() {
  // np.savez_compressed(x=np.float32([[1, 2], [3, 4]]), ids=np.int64([1, 0]))
  const archive = Buffer.from(
    'UEsDBC0AAAAIAAAAIQBO+yB1//////////8FABQAeC5ucHkBABAAkAAAAAAAAABTAAAAAAAAAJvsF+obEMnIUMZQ' +
      'rZ6SWpxcpG6loG6TZqKuo6Cell9UUpSYF59flJIKEndLzClOBYoXZyQWpAL5GkY6CkaaOgq1CmQDLgaGBnsGBgYH' +
      'IALiBgcAUEsDBC0AAAAIAAAAIQBx+zmr//////////8HABQAaWRzLm5weQEAEACQAAAAAAAAAEgAAAAAAAAAm+wX' +
      '6hsQychQxlCtnpJanFykbqWgbpNpoa6joJ6WX1RSlJgXn1+UkgoSd0vMKU4FihdnJBakAvkaRjqaOgq1ChQALkYG' +
      'VAAAUEsBAi0DLQAAAAgAAAAhAE77IHVTAAAAkAAAAAUAAAAAAAAAAAAAAIABAAAAAHgubnB5UEsBAi0DLQAAAAgA' +
      'AAAhAHH7OatIAAAAkAAAAAcAAAAAAAAAAAAAAIABigAAAGlkcy5ucHlQSwUGAAAAAAIAAgBoAAAACwEAAAAA',
    'base64',
  );
  const arrays = readNpz(archive);
  same(Object.keys(arrays), ['x', 'ids']);
  holds(arrays.x, [
    [1, 2],
    [3, 4],
  ]);
  holds(arrays.ids, [1n, 0n], 'int64');
  same(Object.keys(readNpz(archive, { names: ['ids'] })), ['ids']);
  fails('argument', () => readNpz(archive, { names: ['y'] }));
  fails('format', () => readNpz(archive.subarray(0, -1)));

  const saved = writeNpy(ints(ROWS));
  assert.ok(saved instanceof Uint8Array);
  holds(readNpy(saved.slice().buffer), ROWS, 'int32');
  fails('format', () => readNpy(saved.subarray(0, -1)));

  const weights = writeSafetensors({ table: tensor(ROWS, { dtype: 'float16' }), step: 7n });
  holds(readSafetensors(weights).table, ROWS, 'float16');
  const chosen = readSafetensors(weights, { names: ['step'] });
  same([Object.keys(chosen), chosen.step.item()], [['step'], 7n]);
  fails('format', () => readSafetensors(saved));

  // y = Gather([10, 20, 30], ids)
  const model = Buffer.from(
    'CAg6UwoXCgV0YWJsZQoDaWRzEgF5IgZHYXRoZXIqGQgDEAFCBXRhYmxlSgwAACBBAACgQQAA8EFaEgoDaWRzEgsK' +
      'CQgHEgUKAxIBbmIJCgF5EgQKAggBQgQKABAS',
    'base64',
  );
  const graph = loadOnnx(model);
  assert.ok(graph instanceof Graph);
  same([graph.inputs, graph.outputs], [['ids'], ['y']]);
  holds(graph.compile().run({ ids: [-1, 0] }).y, [30, 10]);
  fails('format', () => loadOnnx(model.subarray(0, 40)));
}

async function errors() {
  fails('shape', () => add([1, 2], [1, 2, 3]));
  fails('shape', () => tensor([[1], [2, 3]]));
  fails('dtype', () => tensor([300], { dtype: 'uint8' }));
  fails('dtype', () => mean(ints([1]), { dtype: 'int32' }));
  fails('index', () => gather([1], [0.5]));
  fails('argument', () => gather([1], [0], { axes: 0 }));
  fails('argument', () => div(ints([1]), 0, { rounding: 'trunc' }));
  fails('memory', () => zeros([65536, 65536]));
  await init({ gpu: { requestAdapter: async () => null } });
  await assert.rejects(tensor([1]).to('webgpu'), withCode('device'));

  const error = new StrewError('graph', 'mine', { cause: 1 });
  assert.ok(error instanceof Error);
  same([error.name, error.code, error.message, error.cause], ['StrewError', 'graph', 'mine', 1]);
}

// Synchronous, so that the collector cannot change the counts.
function lifetimes() {
  const before = memory();
  let kept;
  const { list } = scope(() => {
    kept = keep(tensor([1, 2]));
    return { list: [sum(add(kept, 1))] };
  });
  holds(list[0], 5);
  same(memory().tensors, before.tensors + 2);
  assert.ok(memory().bytes > before.bytes && memory().heapBytes > memory().bytes);
  kept.dispose();
  kept.dispose();
  list[0][Symbol.dispose ?? Symbol.for('Symbol.dispose')]();
  fails('disposed', () => kept.data());
  same([memory().tensors, memory().bytes, memory().gpuBytes], [before.tensors, before.bytes, 0]);
  fails('argument', () => scope(async () => {}));
}

async function ceiling() {
  await init({ maxMemoryBytes: 1_000_000 });
  const first = zeros([200_000]);
  fails('memory', () => zeros([200_000]));
  first.dispose();
  same(zeros([200_000]).size, 200_000);
}

for (const part of [
  startUp,
  tensors,
  gathers,
  scatters,
  segments,
  shapes,
  arithmetic,
  reductions,
  gradients,
  graphs,
  compiledFunctions,
  frameworks,
  files,
  errors,
  lifetimes,
  ceiling,
]) {
  await part();
}
console.log('passed');
