// Scatter sums of integers by atomic adds, in one dispatch. Integer sums are exact in any order,
// and for narrow rows, sorting the picks would move more memory than the sum itself does.
import type { Span } from '../checks.js';
import type { FlagCheck, Job, Stored } from '../job.js';
import type { Rows } from '../rows.js';
import { bits, numbers, scalarOf, type Value } from '../wgsl.js';
import { fill } from './move.js';
import { storeChecked, wideIntegers } from './wide-integers.js';

/**
 * Adds `values` to the picked rows of `out`, which must fit in one binding. A single value serves
 * for every pick. With `hasCarries` the totals have 64 bits: the low words are the first half of
 * `out`, and the high words its second half.
 */
export function accumulate(
  job: Job,
  out: Stored,
  { numbers: picked, addressing: { batches, planes, rows, picks, width } }: Rows,
  values: Value,
  unless: Span | undefined,
  hasCarries = false,
): void {
  const scalar = scalarOf(out.dtype);
  const addCarry = `
    let carry = u32(before + term < before) + signWord(term);
    if (carry != 0) { atomicAdd(&atomics[p.half + cell], carry); }`;
  job.launch({
    threads: batches * planes * picks * width,
    arrays: { rows: bits(picked), values: numbers(values, 1, scalar) },
    unless,
    atomics: out.data,
    params: { planes, rows, picks, width, half: out.size / 2 },
    declarations: hasCarries ? wideIntegers(scalar) : '',
    body: `
      let pick = i / p.width;
      let plane = pick / p.picks;
      let row = rows(plane / p.planes * p.picks + pick % p.picks);
      if (row == SKIPPED) { return; }
      let cell = (plane * p.rows + row) * p.width + i % p.width;
      let term = bitcast<u32>(values(${values.size === 1 ? 0 : 'i'}));
      let before = atomicAdd(&atomics[cell], term);
      ${hasCarries ? addCarry : ''}`,
  });
}

/**
 * Sets `out` to the sums, and raises `overflow` if one does not fit. The 64-bit totals need one
 * binding.
 */
export function accumulateChecked(
  job: Job,
  out: Stored,
  rows: Rows,
  values: Value,
  overflow: FlagCheck,
): void {
  const totals = job.allocate(out.dtype, 2 * out.size);
  fill(job, totals, 0);
  accumulate(job, totals, rows, values, undefined, true);
  job.compute(out, {
    arrays: { totals: bits(totals.data) },
    atomics: overflow.flag,
    declarations: wideIntegers(scalarOf(out.dtype)),
    body: `
      let high = totals(p.threads + i);
      let total = vec4u(totals(i), high, signWord(high), 0);
      ${storeChecked('i', 'total')}`,
  });
}
