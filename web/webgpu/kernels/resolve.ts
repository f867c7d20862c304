// Checks indices that are on the GPU, and turns them into row numbers without reading them back.
import { bytesPerElement, type DType } from '../../dtypes.js';
import type { FlagCheck, Job, Stored } from '../job.js';
import type { Addressing } from '../plan.js';
import type { Storage } from '../storage.js';
import { bits, type KernelArray, type Value } from '../wgsl.js';

/** Reads integers of any dtype as 64 bits: a vec2u of the low and the high word. */
export function integers({ data, dtype }: Value): KernelArray {
  const bytes = bytesPerElement(dtype);
  const signed = `vec2u(vec2(extractBits(i32(r), 0, ${8 * bytes})) >> vec2u(0, 31))`;
  return {
    data,
    bytes,
    decode: ['vec2u', bytes > 4 ? 'r' : dtype[0] === 'u' ? 'vec2u(r, 0)' : signed],
  };
}

/**
 * Declares `saturated`, which clamps such a pair of words to an i32. No axis has 2³¹ elements, so
 * an index that is clamped is out of range both before and after.
 */
export function saturation(dtype: DType): string {
  const isNegative = dtype[0] === 'u' ? 'false' : 'i32(v.y) < 0';
  return `fn saturated(v: vec2u) -> i32 {
    let negative = ${isNegative};
    let fits = v.y == select(0, SKIPPED, negative) && negative == (i32(v.x) < 0);
    return select(select(0x7fffffff, -0x80000000, negative), i32(v.x), fits);
  }`;
}

/**
 * If the flag has been raised, writes the details for the error message into its other three words:
 * the entry of `values` at the bad position, and the low word of the entry before it.
 */
export function recordInteger(job: Job, values: Value, { flag }: FlagCheck): void {
  job.launch({
    threads: 1,
    arrays: { values: integers(values) },
    atomics: flag,
    body: `
      if (flagged() == SKIPPED) { return; }
      let v = values(flagged());
      raise(1, v.x);
      raise(2, v.y);
      raise(3, values(max(flagged(), 1) - 1).x);`,
  });
}

/**
 * A row number for each pick. An index out of range gives SKIPPED, and raises the flag of `check`.
 * A pick where `mask` is 0 gives SKIPPED too, and is not checked.
 */
export function resolve(
  job: Job,
  indices: Stored,
  addressing: Addressing,
  bounds: string,
  check: FlagCheck | undefined,
  mask?: KernelArray,
): Storage {
  const { batches, picks, depth, base, coordinates } = addressing;
  const rows = job.scratch(4 * batches * picks);
  job.launch({
    threads: batches * picks,
    arrays: { indices: integers(indices), mask, rows: bits(rows, 4, true) },
    atomics: check?.flag,
    params: {
      rank: base.length,
      depth,
      wraps: bounds === 'fromEnd' || bounds === 'clamp',
      clamps: bounds === 'clamp' || bounds === 'edge',
    },
    axes: [...base, ...coordinates],
    declarations: saturation(indices.dtype),
    body: `
      ${mask ? 'if (!mask(i)) { set_rows(i, SKIPPED); return; }' : ''}
      var row = 0u;
      if (p.rank > 0) { row = walk(i, 0, p.rank).x; }
      for (var k = 0u; k < p.depth; k++) {
        let axis = p.axes[p.rank + k];
        let size = i32(axis.x);
        var index = saturated(indices(i * p.depth + k));
        if (index < 0 && p.wraps == 1) { index += size; }
        if (p.clamps == 1) { index = min(max(index, 0), size - 1); }
        if (u32(index) >= axis.x) {
          ${check ? 'raise(0, ~(i * p.depth + k));' : ''}
          row = SKIPPED;
          break;
        }
        row += u32(index) * axis.y;
      }
      set_rows(i, row);`,
  });
  if (check) recordInteger(job, indices, check);
  return rows;
}
