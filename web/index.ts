// The public surface of `strew`. Every name here is a promise to users.
export { arange, type DTypeOptions, full, type TensorOptions, tensor, zeros } from './create.js';
export type { DType, TypedArray } from './dtypes.js';
export { type ErrorCode, StrewError } from './errors.js';
export { grad, stopGradient, valueAndGrad } from './grad.js';
export {
  type Bridge,
  type BridgeInfo,
  bridges,
  type OpDescription,
  registerBridge,
  type Slots,
} from './graph/bridges.js';
export type { GraphNode } from './graph/builder.js';
export { type CompiledArguments, type CompiledFunction, compile } from './graph/compile.js';
export {
  type CompileOptions,
  type ConstantOptions,
  Graph,
  type InputOptions,
} from './graph/graph.js';
export type { ProgramStep } from './graph/layout.js';
export type { Feeds, Program, RunDevice, RunOptions } from './graph/program.js';
export {
  add,
  addGrad,
  cast,
  div,
  equal,
  greater,
  less,
  maximum,
  minimum,
  mul,
  sub,
  where,
} from './ops/arithmetic.js';
export {
  type EmbeddingBagOptions,
  embeddingBag,
  type GatherReduceOptions,
  gatherReduce,
} from './ops/edges.js';
export { exp, floor, log, neg, relu, sigmoid, sqrt, tanh } from './ops/functions.js';
export {
  type GatherElementsOptions,
  type GatherGradOptions,
  type GatherNdOptions,
  type GatherOptions,
  gather,
  gatherElements,
  gatherGrad,
  gatherNd,
  scatterNd,
} from './ops/gather.js';
export { concat, slice, transpose } from './ops/layout.js';
export { matmul } from './ops/matmul.js';
export {
  argmax,
  logSoftmax,
  max,
  mean,
  min,
  type ReduceOptions,
  softmax,
  sum,
} from './ops/reduce.js';
export { type ReshapeOptions, reshape } from './ops/reshape.js';
export {
  type ScatterNdUpdateOptions,
  type ScatterOptions,
  scatter,
  scatterElements,
  scatterInPlace,
  scatterNdUpdate,
} from './ops/scatter.js';
export { type SegmentReduceOptions, segmentReduce, segmentSoftmax } from './ops/segment.js';
export type {
  AxisOptions,
  Bounds,
  BoundsOptions,
  CombineOptions,
  Reduce,
  ShapeLike,
  TensorData,
  TensorLike,
} from './ops/types.js';
export type { AdapterInfo } from './runtime/backend.js';
export {
  type Info,
  type InitOptions,
  info,
  init,
  type MemoryUsage,
  memory,
} from './runtime/init.js';
export { keep, type Resource, scope } from './runtime/lifetime.js';
export { type Device, type NestedArray, type Scalar, Tensor } from './tensor.js';
