// Scatter sums of integers by atomic adds, in one dispatch. Integer sums are exact in any order,
// and for narrow rows, sorting the picks would move more memory than the sum itself does.
import type { Span } from '../checks.js';
import type { FlagCheck, Job, Stored } from '../job.js';
import type { Rows } from '../rows.js';
import { wgsl } from '../text.js';
import { bits, numbers, scalarOf, type Value, workgroupSize } from '../wgsl.js';
import { fill } from './move.js';
import { storeChecked, wideIntegers } from './wide-integers.js';

/**
 * Many adds to few cells would queue up in device memory. So for a table of up to this many words,
 * each workgroup adds its share in workgroup memory, and then adds that to the table.
 */
const mostLocalWords = 2048;
const itemsPerThread = 32;

/** Declares `add_<table>(cell, low, high)`. The high word counts only for totals with carries. */
function adder(table: string, hasCarries: boolean): string {
  const addCarry = wgsl`
    let carry = u32(before + low < before) + high;
    if (carry != 0) { atomicAdd(&${table}[p.half + cell], carry); }`;
  return wgsl`fn add_${table}(cell: u32, low: u32, high: u32) {
    let before = atomicAdd(&${table}[cell], low);
    ${hasCarries ? addCarry : ''}
  }`;
}

const addThroughLocal = `
  let first = group * ${workgroupSize * itemsPerThread};
  for (var k = localId; k < min(p.items - first, ${workgroupSize * itemsPerThread}); k += ${workgroupSize}) {
    addItem(first + k);
  }
  workgroupBarrier();
  for (var cell = localId; cell < p.cells; cell += ${workgroupSize}) {
    let low = atomicLoad(&local[cell]);
    let high = atomicLoad(&local[p.half + cell]);
    if ((low | high) != 0) { add_atomics(cell, low, high); }
  }`;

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
  const items = batches * planes * picks * width;
  const half = hasCarries ? out.size / 2 : 0;
  const isLocal = out.size <= mostLocalWords && items > out.size;
  const localTable = wgsl`var<workgroup> local: array<atomic<u32>, ${mostLocalWords}>;
    ${adder('local', hasCarries)}`;
  job.launch({
    threads: isLocal ? Math.ceil(items / itemsPerThread) : items,
    work: isLocal ? 2 * itemsPerThread + out.size / workgroupSize : 4,
    cooperative: isLocal,
    arrays: { rows: bits(picked), values: numbers(values, 1, scalar) },
    unless,
    atomics: out.data,
    params: { planes, rows, picks, width, items, half, cells: out.size - half },
    declarations: wgsl`${hasCarries ? wideIntegers(scalar) : ''}
      ${adder('atomics', hasCarries)} ${isLocal ? localTable : ''}
      fn addItem(item: u32) {
        let pick = item / p.width;
        let plane = pick / p.picks;
        let row = rows(plane / p.planes * p.picks + pick % p.picks);
        if (row == SKIPPED) { return; }
        let cell = (plane * p.rows + row) * p.width + item % p.width;
        let term = bitcast<u32>(values(${values.size === 1 ? 0 : 'item'}));
        add_${isLocal ? 'local' : 'atomics'}(cell, term, ${hasCarries ? 'signWord(term)' : 0});
      }`,
    body: isLocal ? addThroughLocal : 'addItem(i);',
  });
}

/** The value that adds up to a count. */
export const one: Value = { dtype: 'int32', size: 1, data: 1 };

/**
 * Sets the float32 `out` to the sums of a single `value`, as each cell's count times that value.
 * Unlike a float sum, a count is the same in any order.
 */
export function accumulateRepeated(job: Job, out: Stored, rows: Rows, value: Value): void {
  fill(job, out, 0);
  accumulate(job, { ...out, dtype: 'uint32' }, rows, one, undefined);
  job.launch({
    threads: out.data.bytes / 16,
    arrays: { value: numbers(value, 1, 'f32'), out: bits(out.data, 16, true) },
    body: `
      let counts = out(i);
      let isZero = (counts == vec4u()) | vec4(bitcast<u32>(value(0)) << 1 == 0);
      set_out(i, select(bitcast<vec4u>(vec4f(counts) * value(0)), vec4u(), isZero));`,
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
    body: wgsl`
      let high = totals(p.threads + i);
      let total = vec4u(totals(i), high, signWord(high), 0);
      ${storeChecked('i', 'total')}`,
  });
}
