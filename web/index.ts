// The public surface of `strew`. Every name here is a promise to users.

// This brings the declarations of a tensor's methods into users' programs.
import './methods.js';

export {
  arange,
  type BytesOptions,
  type DTypeOptions,
  fromBytes,
  full,
  type TensorOptions,
  tensor,
  zeros,
} from './create.js';
export type { ArrayOf, DType, ForeignTensor, NestedArray, Scalar, TypedArray } from './dtypes.js';
export { type ErrorCode, StrewError } from './errors.js';
export { fromGpuBuffer, type GpuBufferOptions, gpuDevice } from './gpu.js';
export { grad, valueAndGrad } from './grad.js';
export {
  type Bridge,
  type BridgeInfo,
  bridges,
  registerBridge,
} from './graph/bridges.js';
export type { GraphNode } from './graph/builder.js';
export { type CompiledArguments, type CompiledFunction, compile } from './graph/compile.js';
export type { OpDescription, Slots } from './graph/description.js';
export type { ProgramStep } from './graph/explain.js';
export {
  type CompileOptions,
  type ConstantOptions,
  Graph,
  type InputOptions,
} from './graph/graph.js';
export type { RunDevice } from './graph/placed-run.js';
export type { Feeds, Program, RunOptions } from './graph/program.js';
export {
  type Info,
  type InitOptions,
  info,
  init,
  type MemoryUsage,
  memory,
} from './init.js';
export type { DTypeOf } from './known-dtypes.js';
export { addGrad } from './ops/add-grad.js';
export { argmax } from './ops/argmax.js';
export {
  add,
  atan2,
  type DivOptions,
  div,
  floorDiv,
  maximum,
  minimum,
  mod,
  mul,
  pow,
  sub,
} from './ops/arithmetic.js';
export { type BincountOptions, bincount } from './ops/bincount.js';
export { broadcastTo } from './ops/broadcast-to.js';
export { cast } from './ops/cast.js';
export { clip } from './ops/clip.js';
export {
  equal,
  greater,
  greaterEqual,
  isNaN,
  less,
  lessEqual,
  notEqual,
} from './ops/comparisons.js';
export { concat } from './ops/concat.js';
export { type CumsumOptions, cumsum } from './ops/cumsum.js';
export { dequantize } from './ops/dequantize.js';
export { type EmbeddingBagOptions, embeddingBag } from './ops/embedding-bag.js';
export { expandDims } from './ops/expand-dims.js';
export {
  abs,
  cos,
  exp,
  floor,
  type LeakyReluOptions,
  leakyRelu,
  log,
  logSigmoid,
  neg,
  relu,
  round,
  sigmoid,
  sin,
  sqrt,
  tanh,
} from './ops/functions.js';
export {
  type GatherElementsOptions,
  type GatherNdOptions,
  type GatherOptions,
  gather,
  gatherElements,
  gatherNd,
} from './ops/gather.js';
export { gatherDot } from './ops/gather-dot.js';
export { type GatherGradOptions, gatherGrad } from './ops/gather-grad.js';
export { type GatherReduceOptions, gatherReduce } from './ops/gather-reduce.js';
export { type HistogramEdgesOptions, type HistogramOptions, histogram } from './ops/histogram.js';
export { matmul } from './ops/matmul.js';
export {
  type Metric,
  type NearestOptions,
  nearest,
  type RowIds,
  type WithinOptions,
  within,
} from './ops/nearest.js';
export { nonzero } from './ops/nonzero.js';
export { type NormOptions, norm } from './ops/norm.js';
export { type NormalizeOptions, normalize } from './ops/normalize.js';
export { type QuantizeOptions, quantize } from './ops/quantize.js';
export { dropout, type RandomOptions, random, randomInt, randomNormal } from './ops/random.js';
export { max, mean, min, type ReduceOptions, sum } from './ops/reductions.js';
export { repeat } from './ops/repeat.js';
export { type ReshapeOptions, reshape } from './ops/reshape.js';
export {
  type ScatterNdUpdateOptions,
  type ScatterOptions,
  scatter,
  scatterElements,
  scatterInPlace,
  scatterNdUpdate,
} from './ops/scatter.js';
export { scatterNd } from './ops/scatter-nd.js';
export { type SearchSortedOptions, searchSorted } from './ops/search-sorted.js';
export { segmentArgmax } from './ops/segment-argmax.js';
export { type SegmentQuantileOptions, segmentQuantile } from './ops/segment-quantile.js';
export { type SegmentReduceOptions, segmentReduce } from './ops/segment-reduce.js';
export { segmentSoftmax } from './ops/segment-softmax.js';
export { type SegmentVarianceOptions, segmentVariance } from './ops/segment-variance.js';
export { slice } from './ops/slice.js';
export { logSoftmax, softmax } from './ops/softmax.js';
export { argsort, type SortOptions, sort, type TopkOptions, topk } from './ops/sort.js';
export { stack } from './ops/stack.js';
export { stopGradient } from './ops/stop-gradient.js';
export type { QuantisedTable, TableLike } from './ops/tables.js';
export { transpose } from './ops/transpose.js';
export type {
  AccumulateOptions,
  AxisOptions,
  Bounds,
  BoundsOptions,
  CombineOptions,
  LookupOptions,
  MaskOptions,
  Reduce,
  ShapeLike,
  TensorData,
  TensorLike,
} from './ops/types.js';
export { unique } from './ops/unique.js';
export { where } from './ops/where.js';
export type { ReadOptions } from './runtime/copy-out.js';
export { keep, type Resource, scope } from './runtime/lifetime.js';
export { type Device, Tensor, type TensorOf } from './tensor.js';
export type { AdapterInfo } from './webgpu/adapter-info.js';
