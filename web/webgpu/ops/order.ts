// Sorts, `topk` and `cumsum`, each along one axis.
import type { Stored } from '../job.js';
import { scan } from '../kernels/scan.js';
import { keys, smallest } from '../kernels/select.js';
import { wideIntegers } from '../kernels/wide-integers.js';
import { wgsl } from '../text.js';
import { bits, numbers, scalarOf } from '../wgsl.js';
import { type Call, type GpuOp, newOutput, numeric, storedAt, withNarrow } from './call.js';
import { overflowCheck } from './overflow.js';

/**
 * `results` has a WGSL expression for each output, in terms of a sorted `value` and its old
 * position, `at`.
 */
function ordering(isDescending: (call: Call) => boolean | undefined, ...results: string[]): GpuOp {
  return {
    dtypes: numeric,
    run(call) {
      const { job, plan, attrs } = call;
      const [outer, length, inner] = plan.split;
      const { k = length } = attrs;
      const x = storedAt(call, 0);
      const element = 'x((row / p.inner * p.length + at) * p.inner + row % p.inner)';
      // Merging pays only if it can drop most of a row on the way.
      const kept = k > length / 8 ? length : k;
      const pairs = smallest(job, k && outer * inner, length, kept, {
        arrays: { x: keys(x) },
        params: { inner, flip: isDescending(call) ? -1 : 0 },
        body: wgsl`pair = vec2(${element} ^ p.flip, at);`,
      });
      return results.map(
        (result, output): Stored =>
          job.compute(newOutput(call, output), {
            arrays: { x: bits(x.data), pairs: bits(pairs, 8) },
            params: { length, inner, k, kept },
            body: wgsl`
            let row = i / p.inner / p.k * p.inner + i % p.inner;
            let at = pairs(row * p.kept + i / p.inner % p.k).y;
            let value = ${element};
            set_out(i, ${result});`,
          }),
      );
    },
  };
}

/** Checks an integer `cumsum` for overflow, by redoing each single addition in wide integers. */
function checkRunningTotals(call: Call, totals: Stored): void {
  const [, length, inner] = call.plan.split;
  const overflow = overflowCheck(call, length, 0);
  if (!overflow) return;
  const scalar = scalarOf(totals.dtype);
  call.job.launch({
    threads: totals.size,
    arrays: { x: numbers(storedAt(call, 0), 1, scalar), totals: numbers(totals, 1) },
    atomics: overflow.flag,
    params: { length, inner, lag: call.attrs.exclusive ? inner : 0 },
    declarations: wideIntegers(scalar),
    body: `
      if (i / p.inner % p.length == 0) { return; }
      if (!fits(wide_sum(wideOf(totals(i - p.inner)), wideOf(x(i - p.lag))))) { raise(0, 1); }`,
  });
}

export const orderOps: Record<string, GpuOp> = {
  sort: ordering(({ attrs }) => attrs.descending, 'value'),
  argsort: ordering(({ attrs }) => attrs.descending, 'at'),
  topk: ordering(({ attrs }) => attrs.largest !== false, 'value', 'at'),
  cumsum: {
    dtypes: [...withNarrow, 'bool'],
    results: numeric,
    run(call) {
      const out = newOutput(call);
      const scalar = scalarOf(out.dtype);
      const x = storedAt(call, 0);
      scan(call.job, out.data, x, call.plan.split, scalar, call.attrs.exclusive ?? false);
      checkRunningTotals(call, out);
      return out;
    },
  },
};
