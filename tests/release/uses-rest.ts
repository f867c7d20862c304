// The types of release 0.1.0 that uses.ts does not use.
// It stands for users' code: a line changes only for a break that CHANGELOG.md lists.
import type {
  AccumulateOptions,
  ArrayOf,
  Bounds,
  BytesOptions,
  CompiledFunction,
  CumsumOptions,
  DType,
  EmbeddingBagOptions,
  ForeignTensor,
  GatherReduceOptions,
  GpuBufferOptions,
  GraphNode,
  HistogramOptions,
  InitOptions,
  LeakyReluOptions,
  Metric,
  NearestOptions,
  NormalizeOptions,
  QuantisedTable,
  QuantizeOptions,
  RandomOptions,
  ReadOptions,
  Resource,
  SearchSortedOptions,
  SegmentReduceOptions,
  SortOptions,
  TableLike,
  Tensor,
  TensorLike,
  TopkOptions,
  TypedArray,
} from 'strew';
import * as strew from 'strew';
import {
  type FileGatherOptions,
  type FileReadOptions,
  type FileSource,
  type OpenOptions,
  openSafetensors,
  readSafetensors,
  readSparse,
  type SafetensorsFile,
  type SparseMatrix,
  type StoredTensor,
  type WriteSafetensorsOptions,
  writeSafetensors,
} from 'strew/io';
import { type LoadOnnxOptions, loadOnnx, type ModelGraph, type ModelOp } from 'strew/onnx';
import {
  Adagrad,
  type AdagradOptions,
  type AdagradState,
  Adam,
  type AdamOptions,
  type AdamState,
  type Optimizer,
} from 'strew/optim';
import { loadTflite, type ModelGraph as TfliteGraph, type ModelOp as TfliteOp } from 'strew/tflite';

export const start: InitOptions = { initialMemoryBytes: 2 ** 24 };
export const edge: Bounds = 'edge';
export const metrics: Metric[] = ['dot', 'cosine', 'l2'];

export async function members(x: Tensor, dtype: DType) {
  const foreign: ForeignTensor = { data: Uint16Array.of(1), dims: [1], type: 'float16' };
  const stored: BytesOptions = { dtype, shape: [1] };
  const made: Tensor[] = [
    strew.tensor(foreign),
    strew.zeros(foreign),
    strew.fromBytes(new ArrayBuffer(4), stored),
    strew.fromBytes(x.bytes(), { dtype: 'uint8' }),
    x.set([1, 2]).set(x).set(foreign),
  ];
  const floats: Float32Array[] = [
    x.data({ dtype: 'float32' }),
    x.data({ into: new Float32Array(1) }),
    await x.read({ dtype: 'float16' }),
    await x.read({ into: new Float32Array(1), dtype }),
  ];
  const ids: ArrayOf<'int64'> = x.data({ dtype: 'int64' });
  const big: BigInt64Array = ids;
  const pixels: Uint8ClampedArray = x.data({ into: new Uint8ClampedArray(4), dtype: 'uint8' });
  const options: ReadOptions<TypedArray> = { dtype, into: undefined };
  const flat: TypedArray[] = [x.data(options), await x.read(options)];
  const bytes: Uint8Array<ArrayBuffer> = x.bytes();
  const one: number = x.number();
  const json: { shape: number[]; dtype: DType; data: (number | boolean | string)[] } = x.toJSON();
  return { made, floats, big, pixels, flat, bytes, one, json };
}

export async function sharing(x: Tensor, buffer: Parameters<Tensor['copyTo']>[0]) {
  const device: object = await strew.gpuDevice();
  const options: GpuBufferOptions = { shape: [2], dtype: 'int32' };
  const copies: Promise<void>[] = [x.copyTo(buffer), x.copyTo(buffer, { offset: 4 })];
  const back: Tensor[] = [
    await strew.fromGpuBuffer(buffer, options),
    await strew.fromGpuBuffer(buffer, { shape: x.shape }),
  ];
  return { device, copies, back };
}

export function totals(x: TensorLike, ids: TensorLike): Tensor[] {
  const wide: AccumulateOptions = { dtype: 'float64' };
  const running: CumsumOptions = { ...wide, axis: 0, exclusive: true };
  const segments: SegmentReduceOptions = { dtype: 'int32' };
  const edges: GatherReduceOptions = { dtype: undefined };
  const bags: EmbeddingBagOptions = { ...wide, includeLastOffset: true, paddingIndex: -1 };
  const grid: HistogramOptions = {
    bins: [2, 2],
    range: [
      [0, 1],
      [0, 2],
    ],
    weights: x,
    reduce: 'mean',
    fill: NaN,
  };
  return [
    strew.sum(x, { dtype: 'int32', axes: 0 }),
    strew.mean(x, wide),
    strew.matmul(x, x, wide),
    strew.cumsum(x),
    strew.cumsum(x, running),
    strew.segmentReduce(1, ids, 3, segments),
    strew.segmentArgmax(x, ids, 3),
    strew.segmentArgmax(x, ids, 3, { bounds: 'skip' }),
    strew.gatherReduce(x, ids, ids, 3, edges),
    strew.embeddingBag(x, ids, bags),
    strew.bincount(ids, 3),
    strew.bincount(ids, 3, { bounds: 'clamp' }),
    strew.histogram(x, grid),
    strew.histogram(x, { bins: 2, range: [0, 1] as const }),
  ];
}

export function tables(x: Tensor, ids: TensorLike, metric: Metric): Tensor[] {
  const packing: QuantizeOptions = { bits: 4 };
  const table: QuantisedTable = strew.quantize(x);
  const { bits, codes, scales, biases } = strew.quantize(x, packing);
  const width: number = bits;
  const plain: QuantisedTable<TensorLike> = { codes: [Int8Array.of(1)], scales: 2, bits: width };
  const all: TableLike[] = [x, [[1]], table, plain];
  const search: NearestOptions = { metric, mask: [true] };
  const best: { values: Tensor; indices: Tensor } = strew.nearest(table, x, 1);
  return [
    best.values,
    strew.dequantize({ codes, scales, biases, bits }),
    strew.dequantize(plain),
    ...all.flatMap((each) => [
      strew.gather(each, ids),
      strew.embeddingBag(each, ids),
      strew.gatherReduce(each, ids, ids, 3),
      strew.gatherDot(each, ids, each, ids),
      strew.gatherDot(each, ids, x, ids, { bounds: 'skip' }),
      strew.nearest(each, [1], 2, search).indices,
    ]),
  ];
}

export function order(x: TensorLike): Tensor[] {
  const down: SortOptions = { axis: 0, descending: true };
  const least: TopkOptions = { axis: 0, largest: false };
  const right: SearchSortedOptions = { side: 'right' };
  const { values, inverse, counts } = strew.unique(x, { axis: 0 });
  return [
    ...[strew.sort, strew.argsort].flatMap((op) => [op(x), op(x, down)]),
    strew.topk(x, 1).values,
    strew.topk(x, 1, least).indices,
    strew.unique(x).values,
    inverse,
    strew.searchSorted(values, x),
    strew.searchSorted(values, x, right),
    strew.repeat(values, counts),
    strew.repeat(x, 2),
  ];
}

export function arithmetic(x: TensorLike, list: Tensor[]): Tensor[] {
  const unary: ((x: TensorLike) => Tensor)[] = [
    strew.abs,
    strew.round,
    strew.logSigmoid,
    strew.leakyRelu,
    strew.normalize,
    strew.nonzero,
  ];
  const binary: ((x: TensorLike, y: TensorLike) => Tensor)[] = [
    strew.pow,
    strew.lessEqual,
    strew.greaterEqual,
    strew.notEqual,
  ];
  const leak: LeakyReluOptions = { slope: 0.2 };
  const unit: NormalizeOptions = { axis: 0, epsilon: 1e-6 };
  const seeds: RandomOptions[] = [{ seed: 1 }, { seed: 1n }, { seed: x }];
  return [
    ...unary.map((op) => op(x)),
    ...binary.map((op) => op(x, 2)),
    ...list.map(strew.abs),
    strew.leakyRelu(x, leak),
    strew.normalize(x, unit),
    strew.clip(x, 0, x),
    strew.broadcastTo(x, [2, 3]),
    ...seeds.flatMap((seed) => [
      strew.random([2], seed),
      strew.randomNormal([2], seed),
      strew.randomInt([2], 10, seed),
      strew.dropout(x, 0.5, seed),
    ]),
  ];
}

interface Model {
  w: Tensor;
  layers: [Tensor, Tensor];
}

export function gradients(model: Model, table: QuantisedTable): Tensor[] {
  const loss = ({ w, layers }: Model) => strew.sum(strew.add(w, layers[0]));
  const [slopes]: [Model] = strew.grad(loss)(model);
  const [value, [{ w }]] = strew.valueAndGrad(loss)({ w: [1], layers: [1, model.w] });
  const [{ scales }] = strew.grad((t: QuantisedTable) => strew.sum(strew.dequantize(t)))(table);
  return [slopes.layers[1], value, w, scales];
}

export function compiled(model: Model, g: strew.Graph) {
  const method: CompiledFunction<[Tensor], Tensor, Model> = strew.compile(function (
    this: Model,
    x: Tensor,
  ) {
    return strew.mul(x, this.w);
  });
  const untyped = strew.compile((x, y) => strew.add(x, y));
  const results: Tensor[] = [method.call(model, [1]), untyped([1], model.w)];
  const feeds: { w: Tensor } & Pick<Model, 'w'> = model;
  const program = g.compile();
  const outputs: Record<string, Tensor> = program.run(feeds);
  const nodes: GraphNode[] = g.toJSON().nodes;
  const names: string[] = [...program.toJSON().inputs, ...program.toJSON().outputs];
  return { results, outputs, nodes, names };
}

export function training(w: Tensor, ids: TensorLike, bytes: Uint8Array) {
  const tuned: AdamOptions = {
    rate: 0.1,
    beta1: 0.9,
    beta2: 0.99,
    epsilon: 1e-8,
    state: readSafetensors(bytes),
  };
  const plain: AdagradOptions = { rate: 0.1, epsilon: undefined };
  using adam = new Adam(w, tuned);
  using adagrad = new Adagrad(w, plain);
  const all: Optimizer[] = [adam, adagrad, new Adam(w), strew.keep(new Adagrad(w))];
  for (const optimizer of all) {
    optimizer.rate = optimizer.rate / 2;
    optimizer.step([1]);
    optimizer.stepRows(ids, w);
    optimizer.stepRows(ids, w, { bounds: 'skip' });
  }
  const first: AdamState = adam.state();
  const second: AdagradState = adagrad.state();
  const mine: [AdamState, AdagradState] = [
    { mean: w, meanSquare: w, step: w },
    { sumOfSquares: w },
  ];
  const parts: Tensor[] = [first.mean, first.meanSquare, first.step, second.sumOfSquares];
  const states: Record<string, Tensor>[] = [first, second, ...all.map((each) => each.state())];
  for (const part of Object.values(first)) part.dispose();
  const resumed: Resource[] = [new Adam(w, { state: first }), new Adagrad(w, { state: second })];
  const files: Uint8Array[] = [writeSafetensors(first), writeSafetensors({ w, ...second })];
  return { mine, parts, states, resumed, files };
}

export async function files(bytes: Uint8Array<ArrayBuffer>, signal: AbortSignal, x: { w: Tensor }) {
  const sources: FileSource[] = [
    'https://strew.invalid/a',
    new URL('https://strew.invalid/a'),
    new Blob([bytes]),
    (start, end) => bytes.subarray(start, end),
    async (start: number, end: number, _signal: AbortSignal) => bytes.slice(start, end).buffer,
  ];
  const opening: OpenOptions = {
    cacheBytes: 0,
    timeoutMs: 1,
    signal,
    fetch: (url, init) => fetch(url, init),
  };
  const reading: FileReadOptions = { signal };
  const gathering: FileGatherOptions = { signal, bounds: 'skip' };
  const file: SafetensorsFile = await openSafetensors(sources[0]);
  await Promise.all(sources.map((source) => openSafetensors(source, opening)));
  const { dtype, shape }: StoredTensor = file.tensors.table;
  const described: [string, DType, readonly number[]] = [file.metadata.version, dtype, shape];
  const matrix: SparseMatrix = readSparse(bytes);
  const size: [number, number] = matrix.shape;
  const read: Tensor[] = [
    await file.read('table'),
    await file.read('table', reading),
    await file.gather('table', [0]),
    await file.gather('table', matrix.rows, gathering),
    matrix.columns,
    matrix.values,
  ];
  const noted: WriteSafetensorsOptions = { metadata: { version: '3' } };
  return { described, size, read, written: writeSafetensors(x, noted) };
}

export function models(bytes: Uint8Array): string[] {
  const options: LoadOnnxOptions[] = [
    { externalData: { a: bytes } },
    { externalData: new Map([['a', bytes.buffer]]) },
  ];
  const onnx: ModelGraph[] = options.map((each) => loadOnnx(bytes, each));
  const tflite: TfliteGraph[] = [loadTflite(bytes), loadTflite(bytes.buffer)];
  const graphs: strew.Graph[] = [...onnx, ...tflite];
  const ops: readonly (ModelOp | TfliteOp)[] = [...onnx[0].modelOps, ...tflite[0].modelOps];
  return [
    ...graphs[0].outputs,
    ...ops.flatMap(({ type, inputs, outputs }) => [type, ...inputs, ...outputs]),
  ];
}
