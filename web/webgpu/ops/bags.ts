// The bag of each id, from offsets on either side or from the shape of the ids.
import { dtypeNames } from '../../dtypes.js';
import { ops } from '../../runtime/schema.js';
import { bindings } from '../../runtime/wasm.js';
import type { Stored } from '../job.js';
import { integers, recordInteger, saturation } from '../kernels/resolve.js';
import type { Rows } from '../rows.js';
import type { Storage } from '../storage.js';
import { bits, search } from '../wgsl.js';
import { type Call, inputAt, onHost } from './call.js';

/** The rules of BagsOf in src/indexing/bags.cc. */
function checkOffsets({ job, attrs }: Call, offsets: Stored, length: number): void {
  const dtype = dtypeNames.indexOf(offsets.dtype);
  const check = job.watch('index', (position, low, high, before) =>
    bindings.describeBadOffset(position, low, high, dtype, before, length),
  );
  job.launch({
    threads: offsets.size,
    ports: { offsets: integers(offsets) },
    atomics: check.flag,
    params: { length, hasLast: attrs.includeLastOffset ?? false },
    declarations: saturation(offsets.dtype),
    body: `
      let start = saturated(offsets(i));
      let falls = start < saturated(offsets(max(i, 1) - 1));
      let isShort = p.hasLast == 1 && i + 1 == p.threads && u32(start) != p.length;
      if (falls || isShort || u32(start) > select(p.length, 0, i == 0)) { raise(0, ~i); }`,
  });
  recordInteger(job, offsets, check);
  job.require(check);
}

/** The ids are input `slot`, and the offsets, if any, the next one. */
export function bagIds(call: Call, slot: number): Stored {
  const { job } = call;
  const ids = inputAt(call, slot);
  const given = call.inputs[slot + 1];
  const offsets = given && job.stored(given);
  if (given?.backing) checkOffsets(call, offsets as Stored, ids.size);
  else if (given)
    onHost(
      call,
      ops.bagIds,
      [ids, given],
      { includeLastOffset: call.attrs.includeLastOffset },
      () => {},
    );

  return job.compute(job.allocate('int32', ids.size), {
    ports: { offsets: offsets && integers(offsets) },
    params: { length: offsets?.size ?? (ids.dims[1] as number) },
    // With no bags at all, the search gives SKIPPED.
    body: offsets
      ? `${search('0u', 'p.length', 'key <= i', 'offsets(middle).x')} set_out(i, low - 1);`
      : 'set_out(i, i / p.length);',
  });
}

/** Writes the numbers of `rows` to `out`, with those of `paddingIndex` skipped. */
export function withoutPadding(
  { job, attrs: { paddingIndex } }: Call,
  { numbers, addressing }: Rows,
  out: Storage,
): void {
  const { rows, picks } = addressing;
  const padding = paddingIndex === undefined ? -1 : (paddingIndex + rows) % rows;
  job.launch({
    threads: picks,
    ports: { rows: bits(numbers), out: bits(out, 4, true) },
    params: { padding },
    body: 'set_out(i, select(rows(i), SKIPPED, rows(i) == p.padding));',
  });
}
