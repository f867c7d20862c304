// Sums by atomics, in one dispatch. For narrow rows a sort would move more than the sum does.
import type { Span } from '../checks.js';
import type { Job, Stored } from '../job.js';
import type { Rows } from '../rows.js';
import { bits } from '../wgsl.js';

/** WGSL has no float atomics, so this retries, and the order of the terms varies. */
const addFloat = `
  var old = atomicLoad(cell);
  loop {
    let sum = bitcast<f32>(old) + bitcast<f32>(values(i));
    let swap = atomicCompareExchangeWeak(cell, old, bitcast<u32>(sum));
    if (swap.exchanged) { break; }
    old = swap.old_value;
  }`;

/** Adds `values` to `out`, which must fit one binding, unless the flag `unless` is raised. */
export function accumulate(
  job: Job,
  out: Stored,
  { numbers, addressing: { planes, rows, picks, width } }: Rows,
  values: Stored,
  unless: Span | undefined,
): void {
  job.launch({
    threads: values.size,
    ports: { rows: bits(numbers), values: bits(values.data), stopped: unless && bits(unless) },
    atomics: out.data,
    params: { planes, rows, picks, width },
    body: `
      ${unless ? 'if (stopped(0) != 0) { return; }' : ''}
      let pick = i / p.width;
      let plane = pick / p.picks;
      let row = rows(plane / p.planes * p.picks + pick % p.picks);
      if (row == SKIPPED) { return; }
      let cell = &atomics[(plane * p.rows + row) * p.width + i % p.width];
      ${out.dtype === 'float32' ? addFloat : 'atomicAdd(cell, values(i));'}`,
  });
}
