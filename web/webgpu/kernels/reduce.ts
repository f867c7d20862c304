// Reductions in which every output has the same number of terms. Each thread reduces up to 64
// terms, and further passes reduce those partial results. The order is fixed, so results repeat
// exactly.
import type { Job, Stored } from '../job.js';
import { bits, combine, type Kernel, numbers, scalarOf } from '../wgsl.js';
import { exactSumParams, exactSums } from './exact-sum.js';

export interface Reduction extends Pick<Kernel, 'arrays' | 'params' | 'axes' | 'declarations'> {
  /** `sum`, `mean`, `min` or `max`. */
  readonly reduce: string;
  /** The number of terms of each output. */
  readonly length: number;
  /**
   * True if one output's terms are adjacent in memory; false if adjacent terms go to adjacent
   * outputs.
   */
  readonly contiguous: boolean;
  /** WGSL statements that a thread runs before its loop. `o` is the number of its output. */
  readonly prepare?: string;
  /** A WGSL expression for term `k` of output `o`. */
  readonly term: string;
  /**
   * If the terms are themselves compensated sums, an expression for the rounding error of term `k`.
   */
  readonly residual?: string;
}

const termsPerThread = 64;

/** `termCount` is the number of terms in the first pass, which a mean divides by in the last. */
export function reduce(
  job: Job,
  out: Stored,
  reduction: Reduction,
  termCount = reduction.length,
): void {
  const { length, contiguous, prepare = '', term } = reduction;
  const scalar = scalarOf(out.dtype);
  const isMean = reduction.reduce === 'mean';
  const isExact = scalar === 'f32' && (isMean || reduction.reduce === 'sum');
  // An output's terms are dealt out in turn to `parts` threads, so adjacent threads read adjacent
  // memory.
  const parts = Math.ceil(length / termsPerThread) || 1;
  const threads = out.size * parts;
  // For a compensated sum, the buffer holds the partial sums and then their rounding errors.
  const target = parts > 1 ? job.allocate(out.dtype, threads * (isExact ? 2 : 1)) : out;
  const step = isExact
    ? `addTo(&a, &residual, b); residual += ${reduction.residual ?? '0.0'};`
    : `a = select(${combine(reduction.reduce, scalar, 1)}, b, k == part);`;
  const finish = `if (p.parts > 1) { set_out(p.threads + i, bitcast<u32>(residual)); }
    else { a = ${isMean ? 'average(a, residual, p.termCount)' : 'total(a, residual)'}; }`;
  job.launch({
    ...reduction,
    threads,
    arrays: { ...reduction.arrays, out: bits(target.data, 4, true) },
    params: {
      ...reduction.params,
      ...exactSumParams,
      outputs: out.size,
      length,
      parts,
      contiguous,
      termCount,
    },
    declarations: (reduction.declarations ?? '') + (isExact ? exactSums(1) : ''),
    body: `
      let o = select(i % p.outputs, i / p.parts, p.contiguous == 1);
      let part = select(i / p.outputs, i % p.parts, p.contiguous == 1);
      ${prepare}
      var a = ${scalar}();
      var residual = 0.0;
      for (var k = part; k < p.length; k += p.parts) {
        let b = ${scalar}(${term});
        ${step}
      }
      ${isExact ? finish : ''}
      set_out(i, bitcast<u32>(a));`,
  });
  if (parts === 1) return;
  const at = 'select(k * p.outputs + o, o * p.length + k, p.contiguous == 1)';
  const rest = {
    reduce: reduction.reduce,
    length: parts,
    contiguous,
    arrays: { x: numbers(target, 1) },
    term: `x(${at})`,
    residual: `x(p.outputs * p.length + ${at})`,
  };
  reduce(job, out, rest, termCount);
}
