// Works out which bag each id is in. That follows from the offsets, which may be on either device,
// or else from the shape of the ids.
import { dtypeNames } from '../../dtypes.js';
import { ops } from '../../runtime/schema.js';
import { bindings } from '../../runtime/wasm.js';
import type { Describe, FlagCheck, Stored } from '../job.js';
import { reportBadValue, watchValues } from '../kernels/bad-values.js';
import { indexFunctions, integers, isSigned } from '../kernels/resolve.js';
import type { Rows } from '../rows.js';
import type { Storage } from '../storage.js';
import { wgsl } from '../text.js';
import { bits, search } from '../wgsl.js';
import { type Call, inputAt, withWasmResult } from './call.js';

/** Checks offsets that are on the GPU, by the rules of `BagsOf` in src/indexing/bags.cc. */
function checkOffsets({ job, attrs }: Call, offsets: Stored, length: number): void {
  const dtype = dtypeNames.indexOf(offsets.dtype);
  const describe: Describe = (position, low, high, before) =>
    bindings.describeBadOffset(position, low, high, dtype, before, length);
  const { flag, checks } = watchValues(job, [{ count: offsets.size, words: 3, describe }]);
  job.launch({
    threads: offsets.size,
    arrays: { offsets: integers(offsets) },
    atomics: flag,
    params: {
      length,
      hasLast: attrs.includeLastOffset ?? false,
      isSigned: isSigned(offsets.dtype),
    },
    declarations: wgsl`${indexFunctions} ${reportBadValue}`,
    body: `
      let before = offsets(max(i, 1) - 1);
      let start = saturated(offsets(i), p.isSigned == 1);
      let falls = start < saturated(before, p.isSigned == 1);
      let isShort = p.hasLast == 1 && i + 1 == p.threads && u32(start) != p.length;
      if (falls || isShort || u32(start) > select(p.length, 0, i == 0)) {
        reportBadValue(0, 1, p.threads, 3, i, vec3(offsets(i), before.x));
      }`,
  });
  job.require(checks()[0] as FlagCheck);
}

/**
 * The bag number of each id. The ids are input `slot`, and the offsets, if any, are the next input.
 */
export function bagIds(call: Call, slot: number): Stored {
  const { job } = call;
  const ids = inputAt(call, slot);
  const offsetsInput = call.inputs[slot + 1];
  const offsets = offsetsInput && job.stored(offsetsInput);
  // Offsets on wasm are checked by running the op there, so that a bad one throws at the call.
  if (offsetsInput?.backing) checkOffsets(call, offsets as Stored, ids.size);
  else if (offsetsInput)
    withWasmResult(
      call,
      ops.bagIds,
      [ids, offsetsInput],
      { includeLastOffset: call.attrs.includeLastOffset },
      () => {},
    );

  return job.compute(job.allocate('int32', ids.size), {
    arrays: { offsets: offsets && integers(offsets) },
    work: 2 + Math.log2(offsets?.size || 1),
    params: { length: offsets?.size ?? (ids.dims[1] as number) },
    // An id is in the last bag that starts at or before it. With no bags, `low - 1` wraps to
    // SKIPPED.
    body: offsets
      ? wgsl`${search('0u', 'p.length', 'key <= i', 'offsets(middle).x')} set_out(i, low - 1);`
      : 'set_out(i, i / p.length);',
  });
}

/** Copies the row numbers to `out`, with SKIPPED in place of the row `paddingIndex`. */
export function withoutPadding(
  { job, attrs: { paddingIndex } }: Call,
  { numbers, addressing }: Rows,
  out: Storage,
): void {
  const { rows, picks } = addressing;
  const padding = paddingIndex === undefined ? -1 : (paddingIndex + rows) % rows;
  job.launch({
    threads: picks,
    arrays: { rows: bits(numbers), out: bits(out, 4, true) },
    params: { padding },
    body: 'set_out(i, select(rows(i), SKIPPED, rows(i) == p.padding));',
  });
}
