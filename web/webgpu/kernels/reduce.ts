// Reductions of equally long runs of terms, as a tree: long sums stay accurate, and repeat exactly.
import type { Job, Stored } from '../job.js';
import { bits, combine, type Kernel, numbers, scalarOf } from '../wgsl.js';
import { exactSumParams, exactSums } from './exact-sum.js';

export interface Reduction extends Pick<Kernel, 'ports' | 'params' | 'axes' | 'declarations'> {
  /** `sum`, `mean`, `min` or `max`. */
  readonly reduce: string;
  readonly length: number;
  /** Whether an output's terms are neighbours in memory, rather than those of adjacent outputs. */
  readonly contiguous: boolean;
  /** Statements that run once for output `o`. */
  readonly prepare?: string;
  /** An expression for its term `k`. */
  readonly term: string;
  /** For a float sum whose terms are sums: an expression for what term `k` has lost. */
  readonly lost?: string;
}

const termsPerThread = 64;

export function reduce(
  job: Job,
  out: Stored,
  reduction: Reduction,
  whole = reduction.length,
): void {
  const { length, contiguous, prepare = '', term } = reduction;
  const scalar = scalarOf(out.dtype);
  const isMean = reduction.reduce === 'mean';
  const isExact = scalar === 'f32' && (isMean || reduction.reduce === 'sum');
  // Parts take turns along the run, so that adjacent threads read adjacent memory.
  const parts = Math.ceil(length / termsPerThread) || 1;
  const threads = out.size * parts;
  // What the parts have lost follows their sums.
  const target = parts > 1 ? job.allocate(out.dtype, threads * (isExact ? 2 : 1)) : out;
  const step = isExact
    ? `addTo(&a, &lost, b); lost += ${reduction.lost ?? '0.0'};`
    : `a = select(${combine(reduction.reduce, scalar, 1)}, b, k == part);`;
  const finish = `if (p.parts > 1) { set_out(p.threads + i, bitcast<u32>(lost)); }
    else { a = ${isMean ? 'average(a, lost, p.whole)' : 'total(a, lost)'}; }`;
  job.launch({
    ...reduction,
    threads,
    ports: { ...reduction.ports, out: bits(target.data, 4, true) },
    params: {
      ...reduction.params,
      ...exactSumParams,
      outputs: out.size,
      length,
      parts,
      contiguous,
      whole,
    },
    declarations: (reduction.declarations ?? '') + (isExact ? exactSums(1) : ''),
    body: `
      let o = select(i % p.outputs, i / p.parts, p.contiguous == 1);
      let part = select(i / p.outputs, i % p.parts, p.contiguous == 1);
      ${prepare}
      var a = ${scalar}();
      var lost = 0.0;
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
    ports: { x: numbers(target, 1) },
    term: `x(${at})`,
    lost: `x(p.outputs * p.length + ${at})`,
  };
  reduce(job, out, rest, whole);
}
