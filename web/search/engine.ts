// The C++ index of src/search. These functions pass it checked arguments, and read its results.
// Those that make tensors must be called within a scope.
import type { DType, TypedArray } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { allocate } from '../runtime/raw.js';
import { bindings, checked, requireInit } from '../runtime/wasm.js';
import type { Tensor } from '../tensor.js';
import { type Filter, METRICS, type Request, type Settings } from './arguments.js';
import type { Matches } from './types.js';
import { addressOf, forEachPart, type Vectors } from './vectors.js';

/** The address of a C++ index. */
export type Handle = number;

export function createIndex(op: string, { width, metric, bits }: Settings): Handle {
  requireInit(op);
  return checked(op, bindings._strew_index_create(width, METRICS.indexOf(metric), bits));
}

/** The function that frees an index. It refers to nothing else, as an `Owner` requires. */
export const freeing = (index: Handle) => (): void => bindings._strew_index_release(index);

export function copyIn(op: string, dtype: DType, values: TypedArray, shape = [values.length]) {
  const tensor = allocate(op, dtype, shape);
  (tensor.view() as Float64Array).set(values as Float64Array);
  return tensor;
}

function unfit(op: string, id: number, { metric, bits }: Settings): StrewError {
  const isLimited = metric !== 'cosine' && bits !== 32;
  const room = isLimited ? `${bits} bits` : 'float32';
  const problem = `has a NaN, an infinity or a value too large for ${room}`;
  return new StrewError('argument', `${op}: the vector of id ${id} ${problem}; nothing was added`);
}

/** The vectors are read twice, so that whatever can fail comes before the first row changes. */
export function addRows(
  op: string,
  index: Handle,
  settings: Settings,
  ids: Float64Array,
  vectors: Vectors,
): void {
  const idsAt = addressOf(copyIn(op, 'float64', ids));
  const listsAt = addressOf(allocate(op, 'uint32', [ids.length]));
  forEachPart(vectors, ids.length, settings.width, (address, first, count) => {
    const fit = checked(
      op,
      bindings._strew_index_admit(index, address, count, listsAt + 4 * first),
    );
    if (fit < count) throw unfit(op, ids[first + fit], settings);
  });
  checked(op, bindings._strew_index_reserve(index, idsAt, ids.length));
  forEachPart(vectors, ids.length, settings.width, (address, first, count) =>
    bindings._strew_index_put(index, idsAt + 8 * first, address, listsAt + 4 * first, count),
  );
}

function handlesOf(op: string, filter: Filter | undefined): [ids: number, offsets: number] {
  if (!filter) return [0, 0];
  const { ids, offsets } = filter;
  return [copyIn(op, 'float64', ids).handle, offsets ? copyIn(op, 'int32', offsets).handle : 0];
}

/** Searches for the `count` queries at `address`. */
export function searchRows(
  op: string,
  index: Handle,
  address: number,
  count: number,
  { k: wanted, probes = 1, among, exclude }: Request,
): Matches[] {
  const k = Math.min(wanted, bindings._strew_index_size(index), among?.ids.length ?? Infinity);
  if (k === 0 || count === 0) return Array.from({ length: count }, () => ({ ids: [], values: [] }));
  const found: Tensor[] = [
    allocate(op, 'float64', [count, k]),
    allocate(op, 'float32', [count, k]),
  ];
  bindings._strew_index_search(
    index,
    address,
    count,
    k,
    probes,
    ...handlesOf(op, among),
    ...handlesOf(op, exclude),
    addressOf(found[0]),
    addressOf(found[1]),
  );
  const [ids, values] = checked(op, found).map((tensor) => tensor.view() as Float64Array);
  const results: Matches[] = [];
  for (let first = 0; first < count * k; first += k) {
    const matches: Matches = { ids: [], values: [] };
    for (let at = first; at < first + k && ids[at] >= 0; at++) {
      matches.ids.push(ids[at]);
      matches.values.push(values[at]);
    }
    results.push(matches);
  }
  return results;
}
