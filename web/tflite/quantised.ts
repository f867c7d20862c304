// How each op reads a quantised tensor. The file gives scales and zero points, but TFLite's kernels
// differ in what they make of them, so each rule here is that of one kernel. Any form without a
// rule is refused.
import { addedBridge } from '../graph/graph.js';
import { sizeOf } from '../shapes.js';
import type { Model, Operator, TensorInfo } from './model.js';
import { dtypeOf, typeNameOf, unsupported } from './tensors.js';

/**
 * - `stored`: the elements as they are, whatever their scale.
 * - `values`: `(code - zeroPoint) * scale`, in float32.
 * - `weights`: `code * scale` in float32, where the code is signed even if its type is uint8.
 */
export type Reading = 'stored' | 'values' | 'weights';

/** Ops that only move elements. Their results' own scales then say what the codes mean. */
const movingOps = new Set([
  'EMBEDDING_LOOKUP',
  'EXPAND_DIMS',
  'GATHER',
  'GATHER_ND',
  'RESHAPE',
  'SQUEEZE',
  'STRIDED_SLICE',
  'TRANSPOSE',
]);

const isFloat = (info: TensorInfo): boolean => dtypeOf(info).startsWith('float');

/** Only integers count, because converters leave meaningless scales on some float tensors. */
export function isQuantised(info: TensorInfo): boolean {
  return (info.quantisation ?? info.blocks) !== undefined && dtypeOf(info).includes('int');
}

const hasScalePerChannel = ({ quantisation }: TensorInfo): boolean =>
  (quantisation?.scales.length ?? 0) > 1;
const zeroPointsOf = ({ quantisation }: TensorInfo): number[] => quantisation?.zeroPoints ?? [];

/** Refuses the tensor if `fails`. `form` says what is wrong with it, after "has". */
type Refuse = (fails: boolean, form: string) => void;

function refuserOf({ type }: Operator, info: TensorInfo): Refuse {
  return (fails, form) => {
    if (fails) throw unsupported(info, `goes into ${type} and has ${form}`);
  };
}

/** The kernels take weights of the `types`, with one scale or with one for each index of `axis`. */
function checkWeights(info: TensorInfo, refuse: Refuse, types: string[], axis: number): void {
  const type = typeNameOf(info);
  refuse(!types.includes(type), `the type ${type}`);
  refuse(!isQuantised(info), 'no scale');
  refuse(info.blocks !== undefined && type !== 'int4', `${type} codes with scales by blocks`);
  refuse(
    hasScalePerChannel(info) && info.quantisation?.axis !== axis,
    `scales along another axis than ${axis}`,
  );
}

/** The kernels copy whole bytes, so they misread 4-bit slices that start in the middle of one. */
function checkWholeBytes(info: TensorInfo, refuse: Refuse, axis: number): void {
  const length = sizeOf(axis === -1 ? [] : info.shape.slice(axis + 1));
  refuse(typeNameOf(info) === 'int4' && length % 2 === 1, 'int4 rows of an odd length');
}

function readingOfMoved(operator: Operator, info: TensorInfo, result: TensorInfo): Reading {
  const { type, attrs } = operator;
  const refuse = refuserOf(operator, info);
  const isLookup = type === 'EMBEDDING_LOOKUP';
  if (isLookup || type === 'GATHER') checkWholeBytes(info, refuse, Number(attrs.axis ?? 0));
  if (isLookup && result.type !== info.type && isFloat(result)) {
    checkWeights(info, refuse, ['int4', 'int8', 'uint8'], 0);
    // The kernel uses no zero point. It checks only the first, and only for this result type.
    refuse(dtypeOf(result) === 'float32' && Boolean(zeroPointsOf(info)[0]), 'a zero point');
    refuse(dtypeOf(result) === 'float64', 'a float64 result');
    return 'weights';
  }
  if (!isQuantised(info)) return 'stored';
  refuse(result.type !== info.type, `the type ${typeNameOf(info)}, unlike its result`);
  refuse(
    isLookup && (hasScalePerChannel(info) || info.blocks !== undefined),
    'several scales, but no float result',
  );
  return 'stored';
}

function readingOfDequantized(info: TensorInfo, refuse: Refuse): Reading {
  if (isFloat(info)) return 'stored';
  const type = typeNameOf(info);
  refuse(!/^u?int(4|8|16)$/.test(type), `the type ${type}`);
  refuse(info.blocks !== undefined, 'scales by blocks');
  refuse(!isQuantised(info), 'no scale');
  refuse(type.endsWith('16') && hasScalePerChannel(info), '16-bit codes with several scales');
  return 'values';
}

function readingOfMatrix({ type, attrs }: Operator, info: TensorInfo, refuse: Refuse): Reading {
  if (type === 'FULLY_CONNECTED') checkWeights(info, refuse, ['int4', 'int8', 'uint8'], 0);
  else checkWeights(info, refuse, ['int8'], info.shape.length - (attrs.adj_y ? 2 : 1));
  // The kernel for uint8 ignores zero points. Those for the other types reject them.
  refuse(typeNameOf(info) !== 'uint8' && zeroPointsOf(info).some(Boolean), 'a zero point');
  return 'weights';
}

/** How `operator` reads its input at `slot`. It fails if strew cannot read it as TFLite does. */
export function readingOf(operator: Operator, slot: number): Reading {
  const { type, inputs, outputs } = operator;
  const [info, result] = [inputs[slot], outputs[0]];
  if (info === undefined || result === undefined) return 'stored';
  const refuse = refuserOf(operator, info);
  if (movingOps.has(type)) {
    const isMoved = slot === (type === 'EMBEDDING_LOOKUP' ? 1 : 0);
    return isMoved ? readingOfMoved(operator, info, result) : 'stored';
  }
  if (type === 'DEQUANTIZE') return readingOfDequantized(info, refuse);
  if (!isQuantised(info) || type === 'CAST' || type === 'SHAPE') return 'stored';
  if (slot === 1 && /^(FULLY_CONNECTED|BATCH_MATMUL)$/.test(type))
    return readingOfMatrix(operator, info, refuse);
  if (addedBridge('tflite', type)) return 'values';
  // The kernels take wide integers as plain ones.
  refuse(!/(32|64)$/.test(dtypeOf(info)), 'quantised codes, as in a full-integer model');
  return 'stored';
}

/** Refuses an op that computes codes, since strew would not round them as TFLite does. */
export function checkResults({ operators }: Model): void {
  for (const { type, outputs } of operators.filter(({ type }) => !movingOps.has(type))) {
    for (const result of outputs) {
      if (type !== 'CAST' && isQuantised(result))
        throw unsupported(result, 'is a quantised result, as in a full-integer model');
      if (typeNameOf(result) === 'int4') throw unsupported(result, `is int4 that ${type} computes`);
    }
  }
}

/** The tensors that are read in no other way than as `weights`. */
export function onlyWeightsOf({ operators, outputs }: Model): Set<TensorInfo | undefined> {
  const weights = new Set<TensorInfo | undefined>();
  const others: (TensorInfo | undefined)[] = [...outputs];
  for (const operator of operators) {
    for (const [slot, input] of operator.inputs.entries()) {
      if (readingOf(operator, slot) === 'weights') weights.add(input);
      else others.push(input);
    }
  }
  for (const other of others) weights.delete(other);
  return weights;
}
