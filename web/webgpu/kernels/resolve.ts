// Checks indices that are on the GPU, and turns them into row numbers without reading them back.
import { bytesPerElement, type DType, dtypeNames } from '../../dtypes.js';
import { bindings } from '../../runtime/wasm.js';
import type { FlagCheck, Job, Stored } from '../job.js';
import type { Addressing } from '../plan.js';
import type { Storage } from '../storage.js';
import { wgsl } from '../text.js';
import { bits, type Kernel, type KernelArray, type Value } from '../wgsl.js';
import { reportBadValue, type Watched, watchValues } from './bad-values.js';

export const isSigned = (dtype: DType): boolean => dtype[0] === 'i';

/** An integer of any dtype as 64 bits: a vec2u of the low and the high word. `raw` has its bits. */
export function widened(dtype: DType, raw: string): string {
  const width = 8 * bytesPerElement(dtype);
  if (width > 32) return raw;
  if (!isSigned(dtype)) return wgsl`vec2u(${raw}, 0)`;
  return wgsl`vec2u(vec2(extractBits(i32(${raw}), 0, ${width})) >> vec2u(0, 31))`;
}

/** Reads integers in that form. */
export function integers({ data, dtype }: Value): KernelArray {
  return { data, bytes: bytesPerElement(dtype), decode: ['vec2u', widened(dtype, 'r')] };
}

/**
 * `saturated` clamps such a pair of words to an i32. No axis has 2³¹ elements, so an index that is
 * clamped is out of range both before and after. `placeOn` gives the place on an axis that an index
 * stands for, or SKIPPED. Its `rules` come from {@link rulesOf}.
 */
export const indexFunctions = `
fn saturated(v: vec2u, isSigned: bool) -> i32 {
  let negative = isSigned && i32(v.y) < 0;
  let fits = v.y == select(0, SKIPPED, negative) && negative == (i32(v.x) < 0);
  return select(select(0x7fffffff, -0x80000000, negative), i32(v.x), fits);
}
fn placeOn(size: u32, v: vec2u, rules: u32) -> u32 {
  var index = saturated(v, (rules & 1) != 0);
  if (index < 0 && (rules & 2) != 0) { index += i32(size); }
  if ((rules & 4) != 0) { index = min(max(index, 0), i32(size) - 1); }
  return select(SKIPPED, u32(index), u32(index) < size);
}`;

/** Three bits: whether an index has a sign, may count from the end, and is clamped. */
export function rulesOf(dtype: DType, bounds: string): number {
  const wraps = bounds === 'fromEnd' || bounds === 'clamp';
  const clamps = bounds === 'clamp' || bounds === 'edge';
  return (isSigned(dtype) ? 1 : 0) + (wraps ? 2 : 0) + (clamps ? 4 : 0);
}

export function canFail(bounds: string, { rows }: Addressing): boolean {
  return bounds === 'clamp' || bounds === 'edge' ? rows === 0 : bounds !== 'skip';
}

/** What to watch for in indices of this shape and dtype. */
export function watchedIndices(
  dims: readonly number[],
  dtype: DType,
  { batches, picks, depth, coordinates, firstAxis }: Addressing,
): Watched {
  const words = bytesPerElement(dtype) > 4 ? 2 : 1;
  return {
    count: batches * picks * depth,
    words,
    describe(position, low, high) {
      const [size] = coordinates[position % depth] as [number];
      const axis = firstAxis + (position % depth);
      const upper = words === 1 && isSigned(dtype) ? (low >> 31) >>> 0 : high;
      const type = dtypeNames.indexOf(dtype);
      return bindings.describeBadIndex(dims, position, low, upper, type, axis, size);
    },
  };
}

/** Part of a kernel. Its declarations have `rowOf(pick)`, which gives a row number or SKIPPED. */
export type RowSource = Omit<Kernel, 'threads' | 'body'>;

/**
 * The source that resolves `indices`, and the check that a bad one fails. It also writes each row
 * number to `rows`, so a kernel must ask it for every pick. A pick where `mask` is false gives
 * SKIPPED, and is not checked.
 */
export function resolving(
  job: Job,
  rows: Storage,
  indices: Stored,
  dims: readonly number[],
  addressing: Addressing,
  bounds: string,
  mask: KernelArray | undefined,
): [RowSource, FlagCheck | undefined] {
  const { depth, base, coordinates } = addressing;
  const watched = watchedIndices(dims, indices.dtype, addressing);
  const { count, words } = watched;
  const [check] = canFail(bounds, addressing) ? watchValues(job, [watched]).checks() : [];
  const report = 'reportBadValue(0, 1, p.count, p.words, at, vec3(indices(at), 0));';
  const source = {
    arrays: { indices: integers(indices), mask, rows: bits(rows, 4, true) },
    atomics: check?.flag,
    params: { rank: base.length, depth, count, words, rules: rulesOf(indices.dtype, bounds) },
    axes: [...base, ...coordinates],
    work: depth + 1,
    declarations: wgsl`${indexFunctions} ${check ? reportBadValue : ''}
      fn rowOf(pick: u32) -> u32 {
        ${mask ? 'if (!mask(pick)) { set_rows(pick, SKIPPED); return SKIPPED; }' : ''}
        var row = 0u;
        if (p.rank > 0) { row = walk(pick, 0, p.rank).x; }
        for (var k = 0u; k < p.depth; k++) {
          let axis = p.axes[p.rank + k];
          let at = pick * p.depth + k;
          let place = placeOn(axis.x, indices(at), p.rules);
          if (place == SKIPPED) {
            ${check ? report : ''}
            row = SKIPPED;
            break;
          }
          row += place * axis.y;
        }
        set_rows(pick, row);
        return row;
      }`,
  };
  return [source, check];
}

/** The source for row numbers that are in memory already. */
export function resolved(rows: Storage): RowSource {
  return {
    arrays: { rows: bits(rows) },
    declarations: 'fn rowOf(pick: u32) -> u32 { return rows(pick); }',
  };
}
