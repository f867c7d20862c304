// TypeScript written against release 0.1.0. It must keep compiling, so it is never edited.
import type {
  AdapterInfo,
  AxisOptions,
  Bounds,
  BoundsOptions,
  Bridge,
  BridgeInfo,
  CombineOptions,
  CompiledArguments,
  CompiledFunction,
  CompileOptions,
  ConstantOptions,
  Device,
  DType,
  DTypeOptions,
  EmbeddingBagOptions,
  ErrorCode,
  Feeds,
  GatherElementsOptions,
  GatherGradOptions,
  GatherNdOptions,
  GatherOptions,
  GatherReduceOptions,
  GraphNode,
  Info,
  InitOptions,
  InputOptions,
  MemoryUsage,
  NestedArray,
  OpDescription,
  Program,
  ProgramStep,
  Reduce,
  ReduceOptions,
  ReshapeOptions,
  Resource,
  RunDevice,
  RunOptions,
  Scalar,
  ScatterNdUpdateOptions,
  ScatterOptions,
  SegmentReduceOptions,
  ShapeLike,
  Slots,
  Tensor,
  TensorData,
  TensorLike,
  TensorOptions,
  TypedArray,
} from 'strew';
import * as strew from 'strew';
import {
  type FileBytes,
  type ReadOptions,
  readNpy,
  readNpz,
  readSafetensors,
  writeNpy,
  writeSafetensors,
} from 'strew/io';
import { loadOnnx } from 'strew/onnx';

export const dtypes: DType[] = [
  'bool',
  'int8',
  'uint8',
  'int16',
  'uint16',
  'int32',
  'uint32',
  'int64',
  'uint64',
  'float16',
  'float32',
  'float64',
];
export const codes: ErrorCode[] = [
  'shape',
  'dtype',
  'index',
  'argument',
  'disposed',
  'memory',
  'device',
  'graph',
  'format',
  'init',
];
export const bounds: Bounds[] = ['error', 'fromEnd', 'clamp', 'skip'];
export const reducers: Reduce[] = ['replace', 'sum', 'prod', 'min', 'max', 'mean'];
export const devices: Device[] = ['wasm', 'webgpu'];
export const runDevices: RunDevice[] = ['auto', ...devices];
export const data: TensorData[] = [
  1,
  1n,
  true,
  [[1, 2]],
  [Int8Array.of(1)],
  Uint8ClampedArray.of(1),
  BigInt64Array.of(1n),
  [1, 2] as const,
];

export async function start(
  gpu: object,
  wasm: string | URL | ArrayBuffer | Uint8Array | WebAssembly.Module,
) {
  const options: InitOptions = { threads: 'auto', wasm, gpu, maxMemoryBytes: 1e9 };
  await Promise.all([
    strew.init(),
    strew.init(options),
    strew.init({ threads: 2, wasm: undefined }),
  ]);
  const info: Info = strew.info();
  const usage: MemoryUsage = strew.memory();
  const adapter: AdapterInfo | null = info.webgpu;
  const counts: number[] = [
    info.threads,
    usage.tensors,
    usage.bytes,
    usage.heapBytes,
    usage.gpuBytes,
  ];
  const words: string[] = adapter
    ? [adapter.vendor, adapter.architecture, adapter.device, adapter.description]
    : [info.simd];
  const isSoftware: boolean | undefined = adapter?.isFallbackAdapter;
  return { counts, words, isSoftware };
}

export async function members(x: Tensor) {
  const facts: [readonly number[], number, DType, Device] = [x.shape, x.size, x.dtype, x.device];
  const flat: TypedArray[] = [x.data(), await x.read()];
  const floats = x.data() as Float32Array;
  const nested: NestedArray = x.toArray();
  const rows = x.toArray() as number[][];
  const one: Scalar = x.item();
  const text: string = x.toString();
  using moved: Tensor = await x.to('webgpu');
  const kept: Tensor = strew.keep(moved);
  const scoped: { y: Tensor; n: number } = strew.scope(() => ({ y: strew.neg(x), n: 1 }));
  x.dispose();
  return { facts, flat, floats, nested, rows, one, text, kept, scoped };
}

export const sizeOf = (x: TensorLike): number =>
  (x instanceof strew.Tensor ? x : strew.tensor(x)).size;

export function creation(x: TensorLike, size: Tensor, dtype: DType): Tensor[] {
  const shapes: ShapeLike[] = [[2, 3], [2n], [size, 1], Int32Array.of(2), size, size.shape];
  const typed: DTypeOptions = { dtype };
  const options: TensorOptions = { dtype, shape: [2, 3] };
  return [
    ...data.map((value) => strew.tensor(value)),
    ...shapes.map((shape) => strew.zeros(shape)),
    strew.tensor(x, options),
    strew.zeros([2], typed),
    strew.full([2], 1n),
    strew.full([2], true, typed),
    strew.arange(3),
    strew.arange(3, typed),
  ];
}

export function indexing(x: TensorLike, ids: TensorLike, target: Tensor, reduce: Reduce): Tensor[] {
  const axis: AxisOptions = { axis: -1 };
  const checked: BoundsOptions = { bounds: 'skip' };
  const combined: CombineOptions = { ...checked, deterministic: true };
  const nd: GatherNdOptions = { ...checked, batchDims: 1 };
  const along: GatherOptions = { ...nd, ...axis };
  const elements: GatherElementsOptions = { bounds: 'clamp', axis: undefined };
  const back: GatherGradOptions = { ...along, ...combined };
  const update: ScatterNdUpdateOptions = { ...combined, reduce, includeSelf: false };
  const spread: ScatterOptions = { ...update, axis: 0 };
  const segments: SegmentReduceOptions = { ...combined, reduce, fill: 0n };
  const edges: GatherReduceOptions = { ...segments, weights: x };
  const bags: EmbeddingBagOptions = { ...combined, offsets: [0], weights: x, reduce };
  return [
    strew.gather([1, 2], [0]),
    strew.gather(x, ids, along),
    strew.gather(x, 0, { bounds: 'fromEnd' }),
    strew.gatherNd(x, ids),
    strew.gatherNd(x, ids, nd),
    strew.gatherElements(x, ids),
    strew.gatherElements(x, ids, elements),
    strew.gatherGrad(x, ids, [3]),
    strew.gatherGrad(x, ids, target.shape, back),
    strew.scatterNd(ids, x, [3]),
    strew.scatterNd(ids, x, [3], combined),
    strew.scatterNdUpdate(x, ids, x),
    strew.scatterNdUpdate(x, ids, x, update),
    ...[strew.scatter, strew.scatterElements, strew.scatterInPlace].flatMap((op) => [
      op(target, ids, x),
      op(target, ids, x, spread),
    ]),
    strew.segmentReduce(x, ids, 3),
    strew.segmentReduce(x, ids, 3, segments),
    strew.segmentSoftmax(x, ids, 3),
    strew.segmentSoftmax(x, ids, 3, combined),
    strew.gatherReduce(x, ids, ids, 3),
    strew.gatherReduce(x, ids, ids, 3, edges),
    strew.embeddingBag(x, ids),
    strew.embeddingBag(x, ids, bags),
  ];
}

export function arithmetic(x: TensorLike, list: Tensor[]): Tensor[] {
  const unary: ((x: TensorLike) => Tensor)[] = [
    strew.exp,
    strew.floor,
    strew.log,
    strew.neg,
    strew.relu,
    strew.sigmoid,
    strew.sqrt,
    strew.tanh,
    strew.stopGradient,
    strew.transpose,
    strew.sum,
    strew.softmax,
  ];
  const binary: ((x: TensorLike, y: TensorLike) => Tensor)[] = [
    strew.add,
    strew.sub,
    strew.mul,
    strew.div,
    strew.minimum,
    strew.maximum,
    strew.less,
    strew.greater,
    strew.equal,
    strew.matmul,
  ];
  const over: ReduceOptions = { axes: [0, 1] as const, keepDims: true };
  const zero: ReshapeOptions = { allowZero: true };
  const pair: [Tensor, Tensor] = strew.addGrad(x, [2, 3], [3]);
  return [
    ...unary.map((op) => op(x)),
    ...binary.map((op) => op(x, 2)),
    ...[strew.sum, strew.mean, strew.min, strew.max].flatMap((op) => [
      op(x),
      op(x, over),
      op(x, { axes: 0 }),
    ]),
    ...[strew.argmax, strew.softmax, strew.logSoftmax].flatMap((op) => [op(x), op(x, { axis: 0 })]),
    ...list.map(strew.relu),
    ...pair,
    strew.where([true], x, 0),
    strew.cast(x, 'int8'),
    strew.reshape(x, [-1]),
    strew.reshape(x, [0], zero),
    strew.transpose(x, [1, 0]),
    strew.concat(list),
    strew.concat([x, [1]], { axis: 0 }),
    strew.slice(x, [0]),
    strew.slice(x, [0], [1]),
  ];
}

export function gradients(x: Tensor, parameters: Tensor[]): (Tensor | readonly number[])[] {
  const loss = (a: Tensor, b: Tensor) => strew.sum(strew.mul(a, b));
  const pair: [Tensor, Tensor] = strew.grad(loss)(x, [1, 2]);
  const [inferred] = strew.grad((t) => strew.sum(strew.reshape(t, t.shape)))(x);
  const [value, [first, second]] = strew.valueAndGrad(loss)(1, Float32Array.of(1));
  const many: Tensor[] = strew.grad((...all: Tensor[]) => strew.sum(strew.concat(all)))(
    ...parameters,
  );
  const named: [Tensor] = strew.grad<[Tensor]>((t) => strew.sum(t))([1]);
  return [...pair, inferred.shape, value, first, second, ...many, ...named];
}

export async function compiled(x: Tensor) {
  const fn = (table: Tensor, ids: Tensor, count: number) => ({
    y: strew.segmentReduce(table, ids, count),
  });
  using step: CompiledFunction<[Tensor, Tensor, number], { y: Tensor }> = strew.compile(fn);
  const args: CompiledArguments<[Tensor, Tensor, number]> = [x, [0, 1], 2];
  const nested = strew.compile(
    ({ w }: { w: Tensor }, name: string) => [strew.neg(w), name] as const,
  );
  const results: Tensor[] = [
    step(...args).y,
    (await step.async(x, x, 2)).y,
    nested({ w: x }, 'a')[0],
  ];
  const steps: ProgramStep[] = step.explain();
  nested.dispose();
  return { results, steps };
}

export async function graphs(x: Tensor) {
  const input: InputOptions = { shape: [null, 2], dtype: 'int32', layout: 'NHWC' };
  const constant: ConstantOptions = { shape: [2], dtype: 'float64', layout: 'NCHW' };
  const wanted: CompileOptions = { outputs: ['y'] };
  const feeds: Feeds = { a: x, b: [[1, 2]] };
  const placed: RunOptions = { device: 'auto' };
  using g = new strew.Graph();
  g.input('a');
  g.input('b', input);
  g.input('c', { shape: null });
  g.constant('d', x);
  g.constant('e', [1, 2], constant);
  g.op('neg', 'a', 'y');
  g.op('addGrad', ['y'], ['dx', 'dy'], { xShape: [2], yShape: 'e' });
  g.outputs = ['y'];
  const found: boolean = g.has('y');
  const nodes: GraphNode[] = [g.node('y'), ...g.nodes()];
  const { name, kind, shape, dtype, layout, op, label, inputs = [] } = g.node('y');
  const sizes: (number | null)[] | null = shape;
  using program: Program = g.compile(wanted);
  const outputs: Record<string, Tensor>[] = [
    g.compile().run(),
    g.compile({ outputs: 'y' }).run(feeds),
    await program.runAsync(),
    await program.runAsync(feeds, placed),
  ];
  const words: (string | undefined)[] = [
    name,
    kind,
    dtype,
    layout,
    op,
    label,
    ...inputs,
    ...g.inputs,
    ...g.outputs,
    ...program
      .explain()
      .flatMap((step) => [
        step.op,
        step.label,
        step.device,
        step.reason,
        ...step.inputs,
        ...step.outputs,
      ]),
  ];
  const resources: Resource[] = [x, strew.keep(g), strew.keep(program), strew.compile(() => x)];
  for (const resource of resources) resource.dispose();
  return { found, nodes, sizes, outputs, words };
}

export function frameworks(g: strew.Graph): string[] {
  const slots: Slots = { X: ['x'] };
  const desc: OpDescription = {
    type: 'Twice',
    name: 'first',
    inputs: slots,
    outputs: ['y'],
    opset: 18,
    attrs: { axis: 0, mode: 'a', modes: ['a'], sizes: [1, 2], absent: undefined },
  };
  const bridge: Bridge = (graph, { inputs, outputs, attrs }) => {
    graph.op('sum', inputs as string[], outputs as string[], { axes: attrs?.axis });
  };
  strew.registerBridge('mine', desc.type, bridge);
  g.convert('mine', desc);
  return strew.bridges().map(({ framework, type }: BridgeInfo) => framework + type);
}

export function files(buffer: ArrayBuffer, shared: SharedArrayBuffer, x: TensorLike) {
  const sources: FileBytes[] = [buffer, shared, new Uint8Array(buffer), new DataView(buffer)];
  const options: ReadOptions = { names: ['x'] as const };
  const arrays: Tensor[] = sources.map(readNpy);
  const named: Record<string, Tensor>[] = [
    readNpz(buffer),
    readNpz(buffer, options),
    readSafetensors(buffer),
    readSafetensors(buffer, options),
  ];
  const written: Uint8Array<ArrayBuffer>[] = [writeNpy(x), writeSafetensors({ x, step: 7n })];
  const models: strew.Graph[] = sources.map((bytes) => loadOnnx(bytes));
  return { arrays, named, written, models };
}

export function codeOf(error: unknown): ErrorCode {
  if (error instanceof strew.StrewError) return error.code;
  throw new strew.StrewError('argument', 'not one of ours', { cause: error });
}
