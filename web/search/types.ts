import type { TypedArray } from '../dtypes.js';
import type { Metric } from '../ops/nearest.js';
import type { Tensor } from '../tensor.js';

/** Options of `new VectorIndex`. */
export interface IndexOptions {
  /** The number of values in a vector, up to 65,536. */
  width: number;
  /** The default is `'cosine'`. */
  metric?: Metric | undefined;
  /** The bits that each value is stored in: 32, 16, 8 (the default) or 4. */
  bits?: number | undefined;
}

/** One id or several. An id is a whole number from 0 to 2^53. */
export type Ids = number | bigint | Iterable<number | bigint> | Tensor;

/**
 * Ids for all queries; or a list of them for each query; or flat `ids` with the `offsets` at which
 * each query's start. Those that the index lacks, such as padding of -1, are ignored.
 */
export type IdFilter = Ids | readonly Ids[] | { ids: Ids; offsets: Iterable<number> | Tensor };

/** Options of `search`. */
export interface SearchOptions {
  /** Only rows with these ids are found. */
  among?: IdFilter | undefined;
  /** No row with one of these ids is found. */
  exclude?: IdFilter | undefined;
  /** How many lists to scan; by default, as many as `cluster` chose. */
  probes?: number | undefined;
}

/** The rows that a query found, best first. */
export interface Matches {
  ids: number[];
  /** Their cosines, dot products or distances. */
  values: number[];
}

/** `Matches` for one query, and a list of them for several. A tensor's type does not say which. */
export type SearchResult<Queries> = Queries extends TypedArray | readonly number[]
  ? Matches
  : Queries extends readonly unknown[]
    ? Matches[]
    : Matches | Matches[];

/** Options of `cluster`. */
export interface ClusterOptions {
  /** The share of the exact top ten that a search should find; 0.95 by default. */
  recall?: number | undefined;
  /** How many lists to make; by default, twice the square root of the size. */
  lists?: number | undefined;
  /** The same seed gives the same lists for the same rows; 0 by default. */
  seed?: number | undefined;
  /** Is called now and then with the share of the work that is done, and at the end with 1. */
  onProgress?: ((share: number) => void) | undefined;
  /** Aborts the call, which then rejects with the signal's reason and leaves the index as it was. */
  signal?: AbortSignal | undefined;
}

/** What `cluster` made and measured. */
export interface ClusterResult {
  lists: number;
  /** How many lists a search scans from now on, unless it says otherwise. */
  probes: number;
  /** The share of the exact top ten that those gave, for rows that were held out as queries. */
  recall: number;
}
