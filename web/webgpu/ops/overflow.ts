// Which integer totals have to be checked for overflow. The rules are those of
// src/ops/integer_totals.h.
import { type DType, dtypeNames, integerRange, isInteger } from '../../dtypes.js';
import { bindings } from '../../runtime/wasm.js';
import type { FlagCheck } from '../job.js';
import type { Call } from './call.js';

function largestMagnitude(dtype: DType): number {
  if (dtype === 'bool') return 1;
  const [least, limit] = integerRange(dtype);
  return Math.max(-least, limit - 1);
}

/**
 * A check that the call's result will depend on, or undefined where the call may wrap or cannot
 * overflow. Each total has up to `count` terms, which are the products of the inputs in `slots`.
 */
export function overflowCheck(
  call: Call,
  count: number,
  ...slots: number[]
): FlagCheck | undefined {
  const { job, attrs, plan } = call;
  if (!isInteger(plan.dtype) || attrs.dtype !== undefined) return undefined;
  const factors = slots.flatMap((slot) => call.inputs[slot]?.dtype ?? []);
  const term = factors.reduce((product, dtype) => product * largestMagnitude(dtype), 1);
  let largest = factors.length > 1 ? term : 0;
  if (plan.reduce === 'sum') largest = term * count;
  if (plan.reduce === 'prod') largest = term ** count;
  if (!(largest >= integerRange(plan.dtype)[1])) return undefined;
  const check = job.watch('dtype', () => bindings.describeOverflow(dtypeNames.indexOf(plan.dtype)));
  job.require(check);
  return check;
}
