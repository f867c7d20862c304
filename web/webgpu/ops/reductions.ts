// Reductions over axes; and softmax, norms and `argmax`, which work along one axis. A "run" is
// the elements that reduce to one output, and its "peak" is their maximum.
import { sizeOf } from '../../shapes.js';
import type { Stored } from '../job.js';
import { type Reduction, reduce } from '../kernels/reduce.js';
import { type Rescaling, rescale } from '../kernels/rescale.js';
import { keys } from '../kernels/select.js';
import { itemOfRun, runsAlong } from '../kernels/team.js';
import type { Axes, PlannedOutput } from '../plan.js';
import { wgsl } from '../text.js';
import { bits, combine, lanesFor, numbers, scalarOf } from '../wgsl.js';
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
 * those with stride 0 are reduced.
 */
function reduceAlong(call: Call, out: Stored, axes: Axes, how: string): Stored {
  const x = storedAt(call, 0);
  const overflow = overflowCheck(call, x.size / out.size, 0);
  // Lengths and strides count items, which are `lanes` elements of the last axis.
  const [lastLength = 1, lastStride = 0] = axes.at(-1) ?? [];
  const lanes = overflow ? 1 : lanesFor(lastLength);
  const contiguous = lastStride === 0;
  const kept: [number, number][] = [];
  const reduced: [number, number][] = [];
  let stride = 1;
  for (const [at, [length, outStride]] of [...axes].reverse().entries()) {
    const items = at === 0 ? length / lanes : length;
    (outStride === 0 ? reduced : kept).unshift([items, stride]);
    stride *= items;
  }
  for (const side of [kept, reduced]) if (side.length === 0) side.push([1, 0]);
  const item = 'x(start + walk(k, p.kept, p.rank).x)';
  reduce(call.job, out, {
    reduce: overflow ? 'wide' : (how as Reduction['reduce']),
    overflow,
    length: reduced.reduce((product, [length]) => product * length, 1),
    contiguous,
    lanes,
    adjacent: lastLength / lanes,
    arrays: { x: numbers(x, lanes, scalarOf(out.dtype)) },
    params: { kept: kept.length },
    axes: [...kept, ...reduced],
    prepare: 'let start = walk(o, 0, p.kept).x;',
    term: overflow ? wgsl`wideOf(${item})` : item,
  });
  return out;
}

function reducedOutput(call: Call, output: number, how: string): Stored {
  const { plan } = call;
  const x = storedAt(call, 0);
  if (sizeOf((plan.outputs[output] as PlannedOutput).shape) === x.size && plan.dtype === x.dtype)
    return x;
  return reduceAlong(call, newOutput(call, output), plan.walks[output] as Axes, how);
}

const reduction: GpuOp = {
  dtypes: [...withNarrow, 'bool'],
  results: numeric,
  run: (call) => reducedOutput(call, 0, call.plan.reduce),
};

function rescaling(formulas: Rescaling): GpuOp {
  return {
    dtypes: withBool,
    run(call) {
      const out = newOutput(call);
      // `normalize` divides by a length of at least this.
      const least = Math.max(call.attrs.epsilon ?? 1e-12, 2 ** -126);
      rescale(call.job, out, storedAt(call, 0), call.plan.split, formulas, least);
      return out;
    },
  };
}

const exponentials = { size: 'item', term: 'exp(item - peak)' };
/** Dividing by the peak before squaring keeps the squares from overflowing or underflowing. */
const squareOverPeak = 'item / peak * (item / peak)';

function argmax(call: Call): Stored {
  const x = storedAt(call, 0);
  const out = newOutput(call);
  const runs = runsAlong(call.plan.split);
  const [, key] = keys(x).decode as [string, string];
  reduce(call.job, out, {
    ...runs,
    reduce: 'argmax',
    arrays: { x: bits(x.data, 4 * runs.lanes) },
    declarations: wgsl`
      fn keyOf(r: u32) -> u32 { return ${key}; }
      fn keysOf(r: vec4u) -> vec4u { return vec4(keyOf(r.x), keyOf(r.y), keyOf(r.z), keyOf(r.w)); }`,
    term: wgsl`${runs.lanes > 1 ? 'keysOf' : 'keyOf'}(x(${itemOfRun}))`,
  });
  return out;
}

export const reductionOps: Record<string, GpuOp> = {
  sum: reduction,
  mean: reduction,
  max: reduction,
  min: reduction,
  addGrad: {
    dtypes: numeric,
    run: (call) => [0, 1].map((output) => reducedOutput(call, output, 'sum')),
  },
  softmax: rescaling({ ...exponentials, result: () => 'exp(item - peak) / sum' }),
  logSoftmax: rescaling({ ...exponentials, result: () => 'item - peak - log(sum)' }),
  normalize: rescaling({
    size: 'max(abs(item), least)',
    term: squareOverPeak,
    result: (lanes) =>
      wgsl`item / peak / ${combine('max', 'f32', lanes, 'sqrt(sum)', 'least / peak')}`,
  }),
  norm: rescaling({
    size: 'clamp(abs(item), V(0x1p-126), V(0x1p125))',
    term: squareOverPeak,
    result: () => 'peak * sqrt(sum)',
    isPerRun: true,
  }),
  argmax: { dtypes: numeric, run: argmax },
};
