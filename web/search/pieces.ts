// Decides which parts of a saved index a query must read. A "place" is the position of a record in
// the file, where the records lie list after list.
import { planRequests } from '../io/ranges/plan.js';
import type { Range } from '../io/ranges/reader.js';
import { allocate } from '../runtime/raw.js';
import { bindings, checked } from '../runtime/wasm.js';
import { type Filter, idsFor, type Request } from './arguments.js';
import { copyIn, type Handle } from './engine.js';
import { type Directory, type Layout, type Lists, recordBytes, runsOf } from './format.js';
import { addressOf } from './vectors.js';

/** A range of records within one list. */
export interface Piece extends Range {
  /** The records that pass the filters, counted from the piece's first; by default all. */
  passing?: Uint32Array;
}

/**
 * With `among`, a query reads further lists to find enough rows that pass. Those may lie all over
 * the file, so it reads only as many as this download allows.
 */
const MOST_FURTHER_BYTES = 16 * 2 ** 20;

/** The position of the first of some ascending numbers that is at least `value`. */
function firstFrom(sorted: ArrayLike<number>, value: number): number {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

const between = (sorted: Uint32Array, first: number, end: number) =>
  sorted.subarray(firstFrom(sorted, first), firstFrom(sorted, end));

const includes = (sorted: ArrayLike<number>, value: number) =>
  sorted[firstFrom(sorted, value)] === value;

export const hasId = (directory: Directory, id: number): boolean => includes(directory.ids, id);

/** The places of a query's ids, ascending and without repeats. */
function placesOf({ ids, places }: Directory, filter: Filter, query: number): Uint32Array {
  const found: number[] = [];
  for (const id of idsFor(filter, query)) {
    const at = firstFrom(ids, id);
    if (ids[at] === id) found.push(places[at]);
  }
  return Uint32Array.from(found)
    .sort()
    .filter((place, i, all) => place !== all[i - 1]);
}

/** A query's filters, as places. `among` has none that is excluded. */
export interface Selection {
  among: Uint32Array | undefined;
  exclude: Uint32Array;
  /** How many records of each list pass. */
  counts: Uint32Array;
}

export function select(
  { starts, sizes }: Lists,
  directory: Directory | undefined,
  request: Request,
  query: number,
): Selection {
  const read = (filter: Filter | undefined) =>
    filter && directory && placesOf(directory, filter, query);
  const exclude = read(request.exclude) ?? new Uint32Array();
  const among = read(request.among)?.filter((place) => !includes(exclude, place));
  if (!among && exclude.length === 0) return { among, exclude, counts: sizes };
  const counts = sizes.map((size, list) => {
    const { length } = between(among ?? exclude, starts[list], starts[list + 1]);
    return among ? length : size - length;
  });
  return { among, exclude, counts };
}

/** The lists that the query at `address` should read, best first. Call it within a scope. */
export function chooseLists(
  op: string,
  index: Handle,
  address: number,
  { k, probes = 1 }: Request,
  sizes: Uint32Array,
  counts: Uint32Array,
): number[] {
  const chosen = allocate(op, 'uint32', [sizes.length]);
  const [sizesAt, countsAt] = [sizes, counts].map((each) => addressOf(copyIn(op, 'uint32', each)));
  const count = checked(
    op,
    bindings._strew_index_choose(index, address, k, probes, sizesAt, countsAt, addressOf(chosen)),
  );
  return Array.from((chosen.view() as Uint32Array).subarray(0, count));
}

function piecesOfList(layout: Layout, { starts }: Lists, selection: Selection, list: number) {
  const { among, exclude } = selection;
  const stride = recordBytes(layout);
  const offsetOf = (place: number) => layout.ranges.records.start + place * stride;
  const pieces: Piece[] = [];
  for (const [first, end] of runsOf(starts[list], starts[list + 1], stride)) {
    let places = among && between(among, first, end);
    if (!places && between(exclude, first, end).length > 0) {
      places = Uint32Array.from({ length: end - first }, (_, i) => first + i).filter(
        (place) => !includes(exclude, place),
      );
    }
    if (!places) {
      pieces.push({ start: offsetOf(first), end: offsetOf(end) });
    } else if (places.length > 0) {
      // Without `among` it asks for the same range as other queries do, which the cache may have.
      const [from, to] = among ? [places[0], places[places.length - 1] + 1] : [first, end];
      const passing = places.map((place) => place - from);
      pieces.push({ start: offsetOf(from), end: offsetOf(to), passing });
    }
  }
  return pieces;
}

function downloadOf(pieces: readonly Piece[], maxRequests: number): number {
  return planRequests(pieces, maxRequests).reduce(
    (bytes, blocks) => bytes + blocks[blocks.length - 1].end - blocks[0].start,
    0,
  );
}

export function piecesOf(
  layout: Layout,
  lists: Lists,
  selection: Selection,
  chosen: readonly number[],
  { k, probes = 1, maxRequests }: Request & { maxRequests: number },
): Piece[] {
  const each = chosen.map((list) => piecesOfList(layout, lists, selection, list));
  if (!selection.among) return each.flat();
  let least = 0;
  for (let rows = 0; least < each.length && (least < probes || rows < k); least++) {
    rows += selection.counts[chosen[least]];
  }
  for (let count = each.length; ; count = Math.max(least, Math.floor(count * 0.8))) {
    const pieces = each.slice(0, count).flat();
    if (count === least || downloadOf(pieces, maxRequests) <= MOST_FURTHER_BYTES) return pieces;
  }
}
