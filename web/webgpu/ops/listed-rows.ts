// The filters `among` and `exclude` of a search. Their ids are sorted by row, and so within a row by
// query. The search's kernel looks a row up in that order only if its score could be among the best.

import { runOnWasm } from '../../runtime/dispatch.js';
import { scope } from '../../runtime/lifetime.js';
import { allocate } from '../../runtime/raw.js';
import { ops } from '../../runtime/schema.js';
import type { Tensor } from '../../tensor.js';
import type { Stored } from '../job.js';
import { group } from '../kernels/group.js';
import type { RowTest } from '../kernels/nearest.js';
import { integers, isSigned, resolving, widened } from '../kernels/resolve.js';
import type { Addressing } from '../plan.js';
import { printedOnce, wgsl } from '../text.js';
import { bits, type KernelArray, search } from '../wgsl.js';
import { bagIds } from './bags.js';
import type { Call } from './call.js';

type Name = 'among' | 'exclude';

/** Has a search for nothing check ids that are on wasm, so that a bad one throws at the call. */
function checkIds({ job, op, attrs, plan }: Call, name: Name, ids: Tensor): void {
  scope(() => {
    const inputs: Record<string, Tensor> = {
      table: allocate(job.op, 'float32', [plan.split[1], 0]),
      queries: allocate(job.op, 'float32', [...ids.dims.slice(0, -1), 0]),
      [name]: ids,
    };
    const settings = { radius: 0, limit: 0, bounds: attrs.bounds };
    runOnWasm(
      job.op,
      ops.within,
      op.inputs.map((input) => inputs[input]),
      settings,
    );
  });
}

/** Reads ids as whether they are other than -1, which is padding under any bounds. */
function isNoPadding(ids: Stored): KernelArray | undefined {
  if (!isSigned(ids.dtype)) return undefined;
  return {
    ...integers(ids),
    decode: ['bool', wgsl`any(${widened(ids.dtype, 'r')} != vec2(SKIPPED))`],
  };
}

const declarations = printedOnce(
  (name: Name, hasBags: boolean) => `
fn ${name}Entry(at: u32) -> vec2u {
  let pick = ${name}Groups(2 * at + 1);
  return vec2(${name}Groups(2 * at), ${hasBags ? `${name}Bags(pick)` : `pick / p.${name}Length`});
}
fn ${name}Passes(query: u32, row: u32) -> bool {
  let list = query * p.${name}Varies;
  ${search('0u', `p.${name}Count`, 'key.x < row || (key.x == row && key.y < list)', `${name}Entry(middle)`)}
  let isListed = low < p.${name}Count && all(${name}Entry(low) == vec2(row, list));
  return ${name === 'among' ? 'isListed' : '!isListed'};
}`,
);

/** The test of the filter `name`, if the call has it. */
export function listedRows(call: Call, name: Name): RowTest[] {
  const { job, op, inputs, attrs, plan } = call;
  const slot = op.inputs.indexOf(name);
  const [ids, offsets] = [inputs[slot], inputs[slot + 1]];
  if (ids === undefined) return [];
  const [queries, rows] = plan.split;
  const bags =
    offsets && bagIds({ ...call, attrs: { includeLastOffset: offsets.size > queries } }, slot);
  if (!ids.backing) checkIds(call, name, ids);

  const addressing: Addressing = {
    ...{ batches: 1, planes: 1, rows, picks: ids.size, width: 1 },
    ...{ depth: 1, firstAxis: 0, coordinates: [[rows, 1]], base: [] },
  };
  const [stored, numbers] = [job.stored(ids), job.scratch(4 * ids.size)];
  const { bounds = 'error' } = attrs;
  const [source, check] = resolving(
    job,
    numbers,
    stored,
    ids.dims,
    addressing,
    bounds,
    isNoPadding(stored),
  );
  const groups = group(job, source, addressing);
  if (check) job.require(check, name);
  return [
    {
      name: `${name}Passes`,
      steps: Math.log2(ids.size + 1),
      arrays: { [`${name}Groups`]: bits(groups), [`${name}Bags`]: bags && bits(bags.data) },
      params: {
        [`${name}Count`]: ids.size,
        [`${name}Length`]: ids.dims.at(-1) as number,
        [`${name}Varies`]: offsets !== undefined || ids.dims.length > 1,
      },
      declarations: declarations(name, bags !== undefined),
    },
  ];
}
