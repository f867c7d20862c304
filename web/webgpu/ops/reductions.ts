// Reductions over axes, and the ops that start from the maximum along one.
import { sizeOf } from '../../shapes.js';
import type { Flagged, Stored } from '../job.js';
import { map } from '../kernels/map.js';
import { reduce } from '../kernels/reduce.js';
import { sumWide } from '../kernels/wide-integers.js';
import type { Axes, PlannedOutput } from '../plan.js';
import { combine, isNan, type Kernel, loneFloat, numbers, scalarOf } from '../wgsl.js';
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
 * Reduces the first input along those of `axes` whose stride, which is that of `out`, is 0. `term`
 * makes a term of `x(at)`, the element at position `k` of the run for output `o`. With an
 * `overflow` check it is an integer sum.
 */
function reduceAlong(
  call: Call,
  out: Stored,
  axes: Axes,
  how: string,
  term = 'x(at)',
  ports?: Kernel['ports'],
  overflow?: Flagged,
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
    ports: { x: numbers(x, 1), ...ports },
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

/** The plan's split as a walk, with the strides of one value for each run along the axis. */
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

function perRun(call: Call, dtype: Stored['dtype']): Stored {
  const [outer, , inner] = call.plan.split;
  return call.job.allocate(dtype, outer * inner);
}

/** `result` sees the greatest `peak` of a run as `a`, the sum of its `term`s as `b`, and `x` as `c`. */
function fromPeaks(peak: string, term: string, result: string): GpuOp {
  return {
    dtypes: withBool,
    run(call) {
      const out = newOutput(call);
      if (out.size === 0) return out;
      const axes = axesOfSplit(call);
      // The least length of `normalize`, which is `d` to the result.
      const least = loneFloat(Math.max(call.attrs.epsilon ?? 1e-12, 2 ** -126));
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
  // Squares of what was divided by its peak neither overflow nor vanish.
  normalize: fromPeaks(
    'max(abs(f32(x(at))), least(0))',
    'f32(x(at)) / peaks(o) * (f32(x(at)) / peaks(o))',
    `c / a / ${combine('max', 'f32', 4, 'sqrt(b)', 'd / a')}`,
  ),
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
