// Checks what callers pass to an index, and reads their ids and filters.
import { StrewError } from '../errors.js';
import type { Metric } from '../ops/nearest.js';
import { checkAttached, dtypeOfTypedArray } from '../runtime/flatten.js';
import { badArgument, checkOptions, choose } from '../runtime/options.js';
import { attrSchemas } from '../runtime/schema.js';
import { showShape } from '../shapes.js';
import { Tensor } from '../tensor.js';
import type { IndexOptions, SearchOptions } from './types.js';

export interface Settings {
  readonly width: number;
  readonly metric: Metric;
  readonly bits: number;
}

export const METRICS = attrSchemas.metric.choices;
const MOST_WIDTH = 65536;
const GREATEST_ID = 2 ** 53;
/** What an id becomes that no row can have. */
const NO_ID = -1;

export function wholeNumber(
  op: string,
  name: string,
  value: unknown,
  least: number,
  most = Infinity,
): number {
  const number = value as number;
  if (Number.isInteger(value) && number >= least && number <= most) return number;
  const range = most < Infinity ? `to ${most}` : 'up';
  throw badArgument(op, name, value, `a whole number from ${least} ${range}`);
}

export function readSettings(op: string, options: IndexOptions): Settings {
  checkOptions(op, options, ['width', 'metric', 'bits']);
  const { width, metric = 'cosine', bits = 8 } = options ?? {};
  wholeNumber(op, 'width', width, 1, MOST_WIDTH);
  choose(op, 'metric', metric, METRICS);
  if (![32, 16, 8, 4].includes(bits)) throw badArgument(op, 'bits', bits, '32, 16, 8 or 4');
  if (bits === 4 && width % 2 !== 0) throw badArgument(op, 'width', width, 'even for 4 bits');
  return { width, metric, bits };
}

const isIterable = (value: unknown): value is Iterable<unknown> =>
  typeof value === 'object' && value !== null && Symbol.iterator in value;

function entriesOf(op: string, name: string, value: unknown): ArrayLike<unknown> {
  if (typeof value === 'number' || typeof value === 'bigint') return [value];
  if (value instanceof Tensor) {
    if (value.dims.length <= 1 && value.dtype !== 'bool') return value.values(op);
    const found = `is ${value.dtype} ${showShape(value.dims)}`;
    throw new StrewError('shape', `${op}: ${name} ${found}, but must be a list of ids`);
  }
  if (!isIterable(value)) throw badArgument(op, name, value, 'an id or a list of ids');
  if (dtypeOfTypedArray(value) === undefined) return Array.isArray(value) ? value : [...value];
  checkAttached(op, name, value as Uint8Array);
  return value as Uint8Array;
}

/**
 * A copy of some ids. One that is out of range is an error if it `mustFit`, and otherwise becomes an
 * id that no row has.
 */
export function readIds(op: string, name: string, value: unknown, mustFit = false): Float64Array {
  const entries = entriesOf(op, name, value);
  const ids = new Float64Array(entries.length);
  for (let i = 0; i < ids.length; i++) {
    const id = entries[i] as number | bigint;
    const isWhole = Number.isInteger(id) || typeof id === 'bigint';
    const fits = isWhole && id >= 0 && id <= GREATEST_ID;
    if (!(mustFit ? fits : isWhole)) {
      const place = typeof value === 'object' ? `${name}[${i}]` : name;
      throw badArgument(op, place, id, 'a whole number from 0 to 2^53');
    }
    ids[i] = fits ? Number(id) : NO_ID;
  }
  return ids;
}

/** The argument of `has`, as a number. */
export function readId(op: string, id: unknown): number {
  if (typeof id === 'number') return id;
  if (typeof id === 'bigint') return readIds(op, 'id', id)[0];
  throw badArgument(op, 'id', id, 'a number');
}

/** The ids of a filter. With `offsets`, each query has its own, which start there. */
export interface Filter {
  ids: Float64Array;
  offsets?: Int32Array;
}

export function idsFor({ ids, offsets }: Filter, query: number): Float64Array {
  return offsets ? ids.subarray(offsets[query], offsets[query + 1]) : ids;
}

function joinLists(op: string, name: string, lists: readonly unknown[]): Filter {
  const each = Array.from(lists, (list, i) => readIds(op, `${name}[${i}]`, list));
  const ids = new Float64Array(each.reduce((total, list) => total + list.length, 0));
  let end = 0;
  const offsets = Int32Array.from(each, (list) => {
    ids.set(list, end);
    end += list.length;
    return end - list.length;
  });
  return { ids, offsets };
}

function readBags(op: string, name: string, bags: object, queries: number): Filter {
  checkOptions(`${op}: ${name}`, bags, ['ids', 'offsets']);
  const given = bags as { ids?: unknown; offsets?: unknown };
  const ids = readIds(op, `${name}.ids`, given.ids);
  const offsets = readIds(op, `${name}.offsets`, given.offsets);
  const isValid = (offset: number, i: number) =>
    i === 0 ? offset === 0 : offset >= offsets[i - 1] && offset <= ids.length;
  if (!offsets.every(isValid)) {
    const wanted = `must rise from 0, up to the ${ids.length} ids`;
    throw new StrewError('index', `${op}: ${name}.offsets ${wanted}`);
  }
  // One more offset may close the last list.
  const isClosed = offsets.length === queries + 1 && offsets[queries] === ids.length;
  return { ids, offsets: Int32Array.from(isClosed ? offsets.subarray(0, queries) : offsets) };
}

function readFilter(op: string, name: string, value: unknown, queries: number): Filter | undefined {
  if (value === undefined) return undefined;
  let filter: Filter;
  if (value instanceof Tensor && value.dims.length === 2 && value.dtype !== 'bool') {
    const [count, length] = value.dims;
    const offsets = Int32Array.from({ length: count }, (_, i) => i * length);
    filter = { ids: readIds(op, name, value.values(op)), offsets };
  } else if (Array.isArray(value) && typeof value[0] === 'object') {
    filter = joinLists(op, name, value);
  } else if (typeof value === 'object' && value !== null && 'ids' in value) {
    filter = readBags(op, name, value, queries);
  } else {
    return { ids: readIds(op, name, value) };
  }
  if (filter.offsets?.length === queries) return filter;
  const problem = `has ${filter.offsets?.length} lists of ids, but there are ${queries} queries`;
  throw new StrewError('shape', `${op}: ${name} ${problem}`);
}

export interface Request {
  k: number;
  probes?: number | undefined;
  among?: Filter | undefined;
  exclude?: Filter | undefined;
}

export const SEARCH_OPTIONS = ['among', 'exclude', 'probes'];

export function readRequest(
  op: string,
  queries: number,
  k: unknown,
  { among, exclude, probes }: SearchOptions = {},
): Request {
  return {
    k: wholeNumber(op, 'k', k, 0),
    probes: probes === undefined ? undefined : wholeNumber(op, 'probes', probes, 1),
    among: readFilter(op, 'among', among, queries),
    exclude: readFilter(op, 'exclude', exclude, queries),
  };
}
