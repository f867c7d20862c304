/**
 * A vector index, in memory or served from a file. Call `init()` from `strew` first.
 *
 * @module strew/search
 */

export type { OpenedIndex, OpenedSearchOptions } from './opened-index.js';
export type {
  ClusterOptions,
  ClusterResult,
  IdFilter,
  Ids,
  IndexOptions,
  Matches,
  SearchOptions,
  SearchResult,
} from './types.js';
export { VectorIndex } from './vector-index.js';
