import { type FileBytes, viewBytes } from '../io/bytes.js';
import type { OpenOptions } from '../io/open-file.js';
import type { FileSource } from '../io/ranges/sources.js';
import { readSafetensorsHeader } from '../io/safetensors-header.js';
import type { Metric } from '../ops/nearest.js';
import type { TensorLike } from '../ops/types.js';
import { scope } from '../runtime/lifetime.js';
import { checkOptions } from '../runtime/options.js';
import { Owner } from '../runtime/owner.js';
import { bindings, requireInit } from '../runtime/wasm.js';
import {
  readId,
  readIds,
  readRequest,
  readSettings,
  SEARCH_OPTIONS,
  type Settings,
} from './arguments.js';
import { cluster } from './cluster.js';
import { addRows, copyIn, createIndex, freeing, type Handle, searchRows } from './engine.js';
import { readLayout } from './format.js';
import { OpenedIndex } from './opened-index.js';
import { loadRows, saveIndex } from './save.js';
import type {
  ClusterOptions,
  ClusterResult,
  Ids,
  IndexOptions,
  Matches,
  SearchOptions,
  SearchResult,
} from './types.js';
import { addressOf, checkVectorsShape, countQueries, readVectors } from './vectors.js';

/**
 * Vectors under your own ids, and a search for those nearest to a query. It owns its rows, and is
 * freed as a tensor is. A call that fails changes nothing.
 */
export class VectorIndex extends Owner {
  readonly #handle: Handle;
  readonly #settings: Settings;
  #lists = 1;
  #probes = 1;

  constructor(options: IndexOptions) {
    const settings = readSettings('VectorIndex', options);
    const handle = createIndex('VectorIndex', settings);
    super(freeing(handle));
    this.#handle = handle;
    this.#settings = settings;
  }

  /**
   * The index that `save` gave these bytes for.
   *
   * @throws A `format` error if the file is damaged.
   */
  static load(bytes: FileBytes): VectorIndex {
    const op = 'VectorIndex.load';
    requireInit(op);
    const file = viewBytes(op, bytes);
    const layout = readLayout(
      op,
      readSafetensorsHeader(op, file, file.length, () => false),
    );
    const { width, metric, bits } = layout;
    return scope(() => {
      const index = new VectorIndex({ width, metric, bits });
      loadRows(op, index.#handle, layout, file);
      index.#lists = layout.lists;
      index.#probes = layout.probes;
      return index;
    });
  }

  /**
   * Opens a saved index to search it where it lies, as `openSafetensors` would open it. Only the
   * centroids are fetched now.
   */
  static open(source: FileSource, options?: OpenOptions): Promise<OpenedIndex> {
    return OpenedIndex.open(source, options);
  }

  /** The number of values in a vector. */
  get width(): number {
    return this.#settings.width;
  }

  /** How nearness is measured. */
  get metric(): Metric {
    return this.#settings.metric;
  }

  /** The bits that each value is stored in. */
  get bits(): number {
    return this.#settings.bits;
  }

  /** The number of rows. */
  get size(): number {
    return bindings._strew_index_size(this.#live('VectorIndex.size'));
  }

  /** Whether a row has this id. */
  has(id: number | bigint): boolean {
    const op = 'VectorIndex.has';
    return bindings._strew_index_has(this.#live(op), readId(op, id)) !== 0;
  }

  /**
   * Adds a vector for each id, and replaces that of an id which is there. `vectors` is
   * `[ids, width]`, or the same values flat.
   */
  add(ids: Ids, vectors: TensorLike): void {
    const op = 'VectorIndex.add';
    const keys = readIds(op, 'ids', ids, true);
    scope(() => {
      const rows = readVectors(op, 'vectors', vectors, this.width);
      checkVectorsShape(op, rows, keys.length, this.width);
      addRows(op, this.#live(op), this.#settings, keys, rows);
    });
  }

  /** Removes the rows with these ids, and gives how many there were. */
  remove(ids: Ids): number {
    const op = 'VectorIndex.remove';
    const keys = readIds(op, 'ids', ids);
    return scope(() =>
      bindings._strew_index_remove(
        this.#live(op),
        addressOf(copyIn(op, 'float64', keys)),
        keys.length,
      ),
    );
  }

  /**
   * The `k` rows nearest to a query `[width]`, or to each of `[q, width]`. If `k` rows pass the
   * filters, `k` come back. A query with a NaN or an infinity finds nothing, and so does a zero
   * query under `'cosine'`.
   */
  search<Queries extends TensorLike>(
    queries: Queries,
    k: number,
    options?: SearchOptions,
  ): SearchResult<Queries> {
    const op = 'VectorIndex.search';
    checkOptions(op, options, SEARCH_OPTIONS);
    let found: Matches | Matches[] = [];
    // The results are not returned through the scope, which would look for tensors among them.
    scope(() => {
      const vectors = readVectors(op, 'queries', queries, this.width);
      const [count, isLone] = countQueries(op, vectors, this.width);
      const request = readRequest(op, count, k, options);
      request.probes = Math.min(request.probes ?? this.#probes, this.#lists);
      const all = searchRows(op, this.#live(op), vectors.load(0, count), count, request);
      found = isLone ? all[0] : all;
    });
    return found as SearchResult<Queries>;
  }

  /**
   * Groups the rows into lists, so that a search need scan only the few nearest to its query, and
   * measures how many of those give `recall`. It works in short steps, between which the index can
   * be searched and changed as usual.
   */
  cluster(options?: ClusterOptions): Promise<ClusterResult> {
    return cluster(this, this.#handle, options, ({ lists, probes }) => {
      this.#lists = lists;
      this.#probes = probes;
    });
  }

  /** The index as a safetensors file, for `load` or `open`. */
  save(): Uint8Array<ArrayBuffer> {
    const op = 'VectorIndex.save';
    const handle = this.#live(op);
    const about = { ...this.#settings, size: this.size, lists: this.#lists, probes: this.#probes };
    return saveIndex(op, handle, about);
  }

  #live(op: string): Handle {
    this.check(op, 'index');
    return this.#handle;
  }
}
