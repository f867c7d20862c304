// A saved index that is searched where it lies. It keeps the centroids, and scans each list as its
// bytes arrive, so a query needs little memory however many lists it reads.
//
// No tensor is held across an `await`. An edge worker may abandon a call there, and it would leak.
import { StrewError } from '../errors.js';
import { allocateFile } from '../io/bytes.js';
import { callOf, type FileReadOptions, type OpenOptions, openFile } from '../io/open-file.js';
import { RangeCache } from '../io/ranges/cache.js';
import { blocksOf } from '../io/ranges/plan.js';
import type { RangeReader, ReadCall } from '../io/ranges/reader.js';
import type { FileSource } from '../io/ranges/sources.js';
import type { Metric } from '../ops/nearest.js';
import type { TensorLike } from '../ops/types.js';
import { scope } from '../runtime/lifetime.js';
import { badArgument } from '../runtime/options.js';
import { Owner } from '../runtime/owner.js';
import { heap, requireInit } from '../runtime/wasm.js';
import { type Request, readId, readRequest, SEARCH_OPTIONS } from './arguments.js';
import { copyIn, createIndex, freeing, type Handle, searchRows } from './engine.js';
import {
  checkDirectory,
  type Directory,
  type Layout,
  type Lists,
  type Ranges,
  readLayout,
  readLists,
  readRecords,
  recordBytes,
  setCentroids,
} from './format.js';
import { chooseLists, hasId, type Piece, piecesOf, type Selection, select } from './pieces.js';
import type { Matches, SearchOptions, SearchResult } from './types.js';
import { addressOf, countQueries, readVectors } from './vectors.js';

/** Options of an opened index's `search`. */
export interface OpenedSearchOptions extends SearchOptions, FileReadOptions {}

/** A free Cloudflare Worker may make 50 requests. This leaves it enough to open the file too. */
const REQUESTS_PER_QUERY = 44;
const MOST_DIRECTORY_REQUESTS = 4;

/** A row that a query has found. Of two with the same value, the earlier in the file comes first. */
interface Hit {
  id: number;
  value: number;
  pieceStart: number;
}

async function readParts<Name extends keyof Ranges>(
  reader: RangeReader,
  call: ReadCall,
  { ranges }: Layout,
  names: readonly Name[],
): Promise<Record<Name, Uint8Array>> {
  const parts = {} as Record<Name, Uint8Array>;
  const blocks = [];
  for (const name of names) {
    const { start, end } = ranges[name];
    parts[name] = allocateFile(call.where, end - start, `the ${name} of an index`);
    for (const block of blocksOf(ranges[name])) blocks.push({ name, ...block });
  }
  await reader.readEach(call, blocks, ({ name, start }, bytes) =>
    parts[name].set(bytes, start - ranges[name].start),
  );
  return parts;
}

function passingRecords({ passing }: Piece, bytes: Uint8Array, stride: number): Uint8Array {
  if (!passing) return bytes;
  const records = new Uint8Array(passing.length * stride);
  for (const [i, place] of passing.entries()) {
    records.set(bytes.subarray(place * stride, (place + 1) * stride), i * stride);
  }
  return records;
}

/** What `VectorIndex.open` gives: a saved index, read-only. It is freed as a tensor is. */
export class OpenedIndex extends Owner {
  /** A C++ index with the centroids, and no rows. */
  readonly #handle: Handle;
  readonly #layout: Layout;
  readonly #lists: Lists;
  readonly #reader: RangeReader;
  readonly #cache: RangeCache;
  readonly #maxRequests: number | undefined;
  #directory: Directory | undefined;

  /** @internal */
  static async open(source: FileSource, options: OpenOptions | undefined): Promise<OpenedIndex> {
    const op = 'VectorIndex.open';
    requireInit(op);
    const { header, reader, cacheBytes } = await openFile(op, source, options);
    const layout = readLayout(op, header);
    const call = { where: op, signal: options?.signal };
    // A function does not tell its length, so this checks the header's claim before memory is spent.
    if (reader.fileLength === undefined) {
      const end = Math.max(...Object.values(layout.ranges).map((range) => range.end));
      await reader.readEach(call, [{ start: end - 1, end }], () => {});
    }
    const parts = await readParts(reader, call, layout, ['centroids', 'sizes', 'checksums']);
    const lists = readLists(op, layout, parts);
    const cache = new RangeCache(reader, cacheBytes);
    return scope(() => new OpenedIndex(op, layout, lists, reader, cache, options?.maxRequests));
  }

  /** @internal */
  private constructor(
    op: string,
    layout: Layout,
    [lists, centroids]: [Lists, Float32Array],
    reader: RangeReader,
    cache: RangeCache,
    maxRequests: number | undefined,
  ) {
    const handle = createIndex(op, layout);
    super(freeing(handle));
    setCentroids(op, handle, layout, centroids, 0);
    this.#handle = handle;
    this.#layout = layout;
    this.#lists = lists;
    this.#reader = reader;
    this.#cache = cache;
    this.#maxRequests = maxRequests;
  }

  /** The number of values in a vector. */
  get width(): number {
    return this.#layout.width;
  }

  /** How nearness is measured. */
  get metric(): Metric {
    return this.#layout.metric;
  }

  /** The bits that each value is stored in. */
  get bits(): number {
    return this.#layout.bits;
  }

  /** The number of rows. */
  get size(): number {
    return this.#layout.size;
  }

  /** Whether a row has this id. The first call fetches all ids, as the first filter does. */
  async has(id: number | bigint, options?: FileReadOptions): Promise<boolean> {
    const op = 'VectorIndex.has';
    const call = callOf(op, options);
    const wanted = readId(op, id);
    this.check(op, 'index');
    return hasId(this.#directory ?? (await this.#fetchDirectory(call)), wanted);
  }

  /**
   * As the `search` of a `VectorIndex`. It fetches only the lists that it probes and has not cached.
   * By default it makes at most 44 requests for each query.
   *
   * @throws A `format` error if the file is damaged, cannot be fetched or has changed.
   */
  async search<Queries extends TensorLike>(
    queries: Queries,
    k: number,
    options?: OpenedSearchOptions,
  ): Promise<SearchResult<Queries>> {
    const op = 'VectorIndex.search';
    const call = callOf(op, options, SEARCH_OPTIONS);
    const { vectors, isLone } = this.#copyQueries(op, queries);
    const request = readRequest(op, vectors.length, k, options);
    request.k = Math.min(request.k, this.size);
    request.probes = Math.min(request.probes ?? this.#layout.probes, this.#layout.lists);
    this.check(op, 'index');

    let maxRequests = call.maxRequests ?? this.#maxRequests ?? REQUESTS_PER_QUERY * vectors.length;
    const hits: Hit[][] = vectors.map(() => []);
    if (request.k > 0 && vectors.length > 0) {
      if ((request.among || request.exclude) && !this.#directory) {
        if (maxRequests < 2)
          throw badArgument(op, 'maxRequests', maxRequests, '2 or more for the first filter');
        const share = Math.min(Math.floor(maxRequests / 2), MOST_DIRECTORY_REQUESTS);
        await this.#fetchDirectory({ ...call, maxRequests: share });
        maxRequests -= share;
      }
      const pieces = this.#plan(op, vectors, request, maxRequests);
      await this.#cache.readEach({ ...call, maxRequests }, pieces, (piece, bytes) => {
        this.check(op, 'index');
        const found = this.#scan(
          op,
          piece,
          bytes,
          piece.queries.map((at) => vectors[at]),
          request.k,
        );
        for (const [i, at] of piece.queries.entries()) this.#merge(hits[at], found[i], piece, k);
      });
    }
    const all = hits.map((best) => ({
      ids: best.map(({ id }) => id),
      values: best.map(({ value }) => value),
    }));
    return (isLone ? all[0] : all) as SearchResult<Queries>;
  }

  #copyQueries(op: string, queries: unknown): { vectors: Float32Array[]; isLone: boolean } {
    return scope(() => {
      const given = readVectors(op, 'queries', queries, this.width);
      const [count, isLone] = countQueries(op, given, this.width);
      const address = given.load(0, count);
      const vectors = Array.from({ length: count }, (_, at) =>
        new Float32Array(heap(), address + 4 * at * this.width, this.width).slice(),
      );
      return { vectors, isLone };
    });
  }

  async #fetchDirectory(call: ReadCall): Promise<Directory> {
    const parts = await readParts(this.#reader, call, this.#layout, ['ids', 'places']);
    checkDirectory(call.where, this.#lists, parts);
    this.#directory = {
      ids: new Float64Array(parts.ids.buffer),
      places: new Uint32Array(parts.places.buffer),
    };
    return this.#directory;
  }

  /** The pieces to read, each with the queries that scan it. */
  #plan(op: string, vectors: Float32Array[], request: Request, maxRequests: number) {
    this.check(op, 'index');
    const lists = this.#lists;
    const share = {
      ...request,
      maxRequests: Math.max(1, Math.floor(maxRequests / vectors.length)),
    };
    const filtersVary = !!(request.among?.offsets ?? request.exclude?.offsets);
    const planned = new Map<unknown, Piece & { queries: number[] }>();
    let selection: Selection | undefined;
    for (const [query, vector] of vectors.entries()) {
      if (!selection || filtersVary) selection = select(lists, this.#directory, request, query);
      const { counts } = selection;
      const chosen = scope(() => {
        const address = addressOf(copyIn(op, 'float32', vector));
        return chooseLists(op, this.#handle, address, request, lists.sizes, counts);
      });
      for (const piece of piecesOf(this.#layout, lists, selection, chosen, share)) {
        // Queries that pass the same records of a piece share one scan of it.
        const key = piece.passing && filtersVary ? piece : piece.start;
        if (!planned.get(key)?.queries.push(query))
          planned.set(key, { ...piece, queries: [query] });
      }
    }
    return [...planned.values()];
  }

  /** Searches one piece, by loading it into an index of its own. */
  #scan(op: string, piece: Piece, bytes: Uint8Array, vectors: Float32Array[], k: number) {
    const stride = recordBytes(this.#layout);
    const index = createIndex(op, this.#layout);
    try {
      return scope(() => {
        readRecords(op, index, 0, passingRecords(piece, bytes, stride), stride);
        const address = readVectors(op, 'queries', vectors, this.width).load(0, vectors.length);
        return searchRows(op, index, address, vectors.length, { k });
      });
    } finally {
      freeing(index)();
    }
  }

  #merge(best: Hit[], { ids, values }: Matches, { start }: Piece, k: number): void {
    for (const [i, id] of ids.entries()) best.push({ id, value: values[i], pieceStart: start });
    const sign = this.metric === 'l2' ? 1 : -1;
    best.sort((a, b) => sign * (a.value - b.value) || a.pieceStart - b.pieceStart);
    best.length = Math.min(best.length, k);
  }
}

// The types leave these out. For JavaScript, they say why they are missing.
for (const name of ['add', 'remove', 'cluster', 'save']) {
  const value = () => {
    const problem = 'an opened index is read-only; read the file, and pass it to VectorIndex.load';
    throw new StrewError('argument', `VectorIndex.${name}: ${problem}`);
  };
  Object.defineProperty(OpenedIndex.prototype, name, { value });
}
