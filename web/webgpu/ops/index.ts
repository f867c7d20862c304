// The ops that have GPU kernels.
import type { DType } from '../../dtypes.js';
import { inputName, type OpSchema, roleAt } from '../../runtime/schema.js';
import { arithmeticOps } from './arithmetic.js';
import type { GpuOp } from './call.js';
import { comparisonOps } from './comparisons.js';
import { countingOps } from './counting.js';
import { divisionOps } from './division.js';
import { edgeOps } from './edges.js';
import { indexingOps } from './indexing.js';
import { layoutOps } from './layout.js';
import { optimizerOps } from './optimizers.js';
import { orderOps } from './order.js';
import { randomOps } from './random.js';
import { reductionOps } from './reductions.js';
import { statisticOps } from './statistics.js';
import { tableOps } from './tables.js';
import { trigonometryOps } from './trigonometry.js';

export const gpuOps: Record<string, GpuOp> = {
  ...countingOps,
  ...optimizerOps,
  ...orderOps,
  ...randomOps,
  ...statisticOps,
  ...tableOps,
  ...arithmeticOps,
  ...comparisonOps,
  ...divisionOps,
  ...edgeOps,
  ...indexingOps,
  ...layoutOps,
  ...reductionOps,
  ...trigonometryOps,
};

/** A setting, such as the edges of a histogram, is read on wasm even when its op runs on the GPU. */
export function isSetting(op: OpSchema, slot: number): boolean {
  return roleAt(op.roles, slot) === 'setting';
}

/** Indices and settings, unlike data, may stay on wasm when an op runs on the GPU. */
export function mayStayOnWasm(op: OpSchema, slot: number): boolean {
  return roleAt(op.roles, slot) === 'indices' || isSetting(op, slot);
}

/**
 * Why the op cannot run on the GPU with these dtypes; undefined if it can. An input may be absent.
 */
export function whyUnsupported(
  op: OpSchema | undefined,
  inputDTypes: readonly (DType | undefined)[],
  outputDType: DType,
): string | undefined {
  const gpuOp = op && gpuOps[op.name];
  if (op === undefined || gpuOp === undefined) return 'it has no WebGPU kernel';
  const { dtypes, results = dtypes } = gpuOp;
  if (dtypes === undefined) return undefined;
  const slot = inputDTypes.findIndex(
    (dtype, at) => dtype !== undefined && !mayStayOnWasm(op, at) && !dtypes.includes(dtype),
  );
  if (slot >= 0) {
    const subject = `${inputName(op.inputs, slot)} has dtype ${inputDTypes[slot]}`;
    return `${subject}, but on WebGPU it takes only ${dtypes.join(', ')}`;
  }
  if (results?.includes(outputDType)) return undefined;
  return `it would compute in ${outputDType}, which it cannot on WebGPU`;
}
