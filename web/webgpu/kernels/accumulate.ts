// Integer sums by atomics, in one dispatch. For narrow rows a sort would move more than the sum does.
import type { Span } from '../checks.js';
import type { Job, Stored } from '../job.js';
import type { Rows } from '../rows.js';
import { bits, type Value } from '../wgsl.js';

/** Adds `values`, or one for all picks, to `out`, which must fit one binding. */
export function accumulate(
  job: Job,
  out: Stored,
  { numbers, addressing: { batches, planes, rows, picks, width } }: Rows,
  values: Value,
  unless: Span | undefined,
): void {
  job.launch({
    threads: batches * planes * picks * width,
    ports: { rows: bits(numbers), values: bits(values.data) },
    unless,
    atomics: out.data,
    params: { planes, rows, picks, width },
    body: `
      let pick = i / p.width;
      let plane = pick / p.picks;
      let row = rows(plane / p.planes * p.picks + pick % p.picks);
      if (row == SKIPPED) { return; }
      let cell = &atomics[(plane * p.rows + row) * p.width + i % p.width];
      atomicAdd(cell, values(${values.size === 1 ? 0 : 'i'}));`,
  });
}
