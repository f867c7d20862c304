// Reductions of equally long runs of terms, as a tree: long sums stay accurate, and repeat exactly.
import type { Job, Stored } from '../job.js';
import { bits, combine, type Kernel, numbers, scalarOf } from '../wgsl.js';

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
  // Parts take turns along the run, so that adjacent threads read adjacent memory.
  const parts = Math.ceil(length / termsPerThread) || 1;
  const target = parts > 1 ? job.allocate(out.dtype, out.size * parts) : out;
  job.launch({
    ...reduction,
    threads: target.size,
    ports: { ...reduction.ports, out: bits(target.data, 4, true) },
    params: { ...reduction.params, outputs: out.size, length, parts, contiguous, whole },
    body: `
      let o = select(i % p.outputs, i / p.parts, p.contiguous == 1);
      let part = select(i / p.outputs, i % p.parts, p.contiguous == 1);
      ${prepare}
      var a = ${scalar}();
      for (var k = part; k < p.length; k += p.parts) {
        let b = ${scalar}(${term});
        a = select(${combine(reduction.reduce, scalar, 1)}, b, k == part);
      }
      ${reduction.reduce === 'mean' ? 'if (p.parts == 1) { a /= f32(p.whole); }' : ''}
      set_out(i, bitcast<u32>(a));`,
  });
  if (parts === 1) return;
  const rest = {
    reduce: reduction.reduce,
    length: parts,
    contiguous,
    ports: { x: numbers(target, 1) },
    term: 'x(select(k * p.outputs + o, o * p.length + k, p.contiguous == 1))',
  };
  reduce(job, out, rest, whole);
}
