// Reductions over axes; and softmax, `normalize` and `argmax`, which first find the maximum along
// an axis. A "run" is the elements that reduce to one output, and its "peak" is their maximum.
import { sizeOf } from '../../shapes.js';
import type { FlagCheck, Stored } from '../job.js';
import { map } from '../kernels/map.js';
import { reduce } from '../kernels/reduce.js';
import { sumWide } from '../kernels/wide-integers.js';
import type { Axes, PlannedOutput } from '../plan.js';
import { combine, isNan, type Kernel, numbers, scalarFloat, scalarOf } from '../wgsl.js';
import {
  type Call,
  type GpuOp,
  newOutput,
  numeric,
  storedAt,
  withBool,
  withNarrow,
} from './call.js';
import { overflowCheck } from './overflow.js';

/**
 * Reduces the first input into `out`. `axes` has the input's axes with the strides of `out`, so
 * those with stride 0 are reduced. `term` is a WGSL expression in `x(at)`, which is element `k` of
 * the run for output `o`. With an `overflow` check, the reduction must be an integer sum.
 */
function reduceAlong(
  call: Call,
  out: Stored,
  axes: Axes,
  how: string,
  term = 'x(at)',
  arrays?: Kernel['arrays'],
  overflow?: FlagCheck,
): Stored {
  const x = storedAt(call, 0);
  const kept: [number, number][] = [];
  const reduced: [number, number][] = [];
  let stride = 1;
  for (const [length, outStride] of [...axes].reverse()) {
    (outStride === 0 ? reduced : kept).unshift([length, stride]);
    stride *= length;
  }
  for (const side of [kept, reduced]) if (side.length === 0) side.push([1, 0]);
  const reduction = {
    reduce: how,
    length: x.size / out.size || 0,
    contiguous: reduced.at(-1)?.[1] === 1,
    arrays: { x: numbers(x, 1), ...arrays },
    params: { kept: kept.length },
    axes: [...kept, ...reduced],
    prepare: 'let start = walk(o, 0, p.kept).x;',
    term: term.replaceAll('(at)', '(start + walk(k, p.kept, p.rank).x)'),
  };
  if (overflow) {
    const wide = `wideOf(${scalarOf(out.dtype)}(${reduction.term}))`;
    sumWide(call.job, out, { ...reduction, term: wide }, overflow);
  } else reduce(call.job, out, reduction);
  return out;
}

function reducedOutput(call: Call, output: number, how: string): Stored {
  const { plan } = call;
  const x = storedAt(call, 0);
  if (sizeOf((plan.outputs[output] as PlannedOutput).shape) === x.size && plan.dtype === x.dtype)
    return x;
  const out = newOutput(call, output);
  const overflow = overflowCheck(call, x.size / out.size, 0);
  return reduceAlong(call, out, plan.walks[output] as Axes, how, undefined, undefined, overflow);
}

const reduction: GpuOp = {
  dtypes: [...withNarrow, 'bool'],
  results: numeric,
  run: (call) => reducedOutput(call, 0, call.plan.reduce),
};

/**
 * The `axes` for `reduceAlong` that reduce the middle of the plan's split, `[outer, length,
 * inner]`.
 */
function axesOfSplit({
  plan: {
    split: [outer, length, inner],
  },
}: Call): Axes {
  const axes: Axes = [
    [outer, inner],
    [length, 0],
    [inner, 1],
  ];
  return inner === 1 ? axes.slice(0, 2) : axes;
}

/** A new buffer with one element for each run. */
function perRun(call: Call, dtype: Stored['dtype']): Stored {
  const [outer, , inner] = call.plan.split;
  return call.job.allocate(dtype, outer * inner);
}

/**
 * An op in three passes, each given as a WGSL expression: the maximum of `peak` over each run, the
 * sum of `term` over each run, and `result` for each element. `result` has the maximum as `a`, the
 * sum as `b`, and the element as `c`.
 */
function fromPeaks(peak: string, term: string, result: string): GpuOp {
  return {
    dtypes: withBool,
    run(call) {
      const out = newOutput(call);
      if (out.size === 0) return out;
      const axes = axesOfSplit(call);
      // `normalize` divides by a length of at least this. `result` has it as `d`.
      const least = scalarFloat(Math.max(call.attrs.epsilon ?? 1e-12, 2 ** -126));
      const peaks = reduceAlong(call, perRun(call, out.dtype), axes, 'max', peak, {
        least: numbers(least, 1),
      });
      const totals = reduceAlong(call, perRun(call, out.dtype), axes, 'sum', term, {
        peaks: numbers(peaks, 1),
      });
      map(call.job, out, {
        operands: [peaks, totals, storedAt(call, 0), least],
        scalars: [undefined, undefined, 'f32'],
        axes: axes.map(([length, stride = 0]) => [length, stride, stride]),
        result,
      });
      return out;
    },
  };
}

/** Dividing by the peak before squaring keeps the squares from overflowing or underflowing. */
function norm(call: Call): Stored {
  const out = newOutput(call);
  if (out.size === 0) return out;
  const axes = axesOfSplit(call);
  const size = 'clamp(abs(f32(x(at))), 0x1p-126, 0x1p125)';
  const peaks = reduceAlong(call, perRun(call, out.dtype), axes, 'max', size);
  const term = 'f32(x(at)) / peaks(o) * (f32(x(at)) / peaks(o))';
  const totals = reduceAlong(call, perRun(call, out.dtype), axes, 'sum', term, {
    peaks: numbers(peaks, 1),
  });
  map(call.job, out, { operands: [peaks, totals], result: 'max(a, vec4f()) * sqrt(b)' });
  return out;
}

const shifted = 'exp(f32(x(at)) - peaks(o))';

export const reductionOps: Record<string, GpuOp> = {
  sum: reduction,
  mean: reduction,
  max: reduction,
  min: reduction,
  addGrad: {
    dtypes: numeric,
    run: (call) => [0, 1].map((output) => reducedOutput(call, output, 'sum')),
  },
  softmax: fromPeaks('x(at)', shifted, 'exp(c - a) / b'),
  logSoftmax: fromPeaks('x(at)', shifted, 'c - a - log(b)'),
  // Dividing by the peak before squaring keeps the squares from overflowing or underflowing.
  normalize: fromPeaks(
    'max(abs(f32(x(at))), least(0))',
    'f32(x(at)) / peaks(o) * (f32(x(at)) / peaks(o))',
    `c / a / ${combine('max', 'f32', 4, 'sqrt(b)', 'd / a')}`,
  ),
  norm: { dtypes: withBool, run: norm },
  argmax: {
    dtypes: numeric,
    run(call) {
      const { dtype } = storedAt(call, 0);
      const axes = axesOfSplit(call);
      const peaks = reduceAlong(call, perRun(call, dtype), axes, 'max');
      const isPeak =
        dtype === 'float32'
          ? `select(x(at) == peaks(o), ${isNan('x(at)', 1)}, ${isNan('peaks(o)', 1)})`
          : 'x(at) == peaks(o)';
      return reduceAlong(call, newOutput(call), axes, 'min', `select(p.length, k, ${isPeak})`, {
        peaks: numbers(peaks, 1),
      });
    },
  },
};
