// Version 1 of a saved index, which docs/index-file.md specifies: what its parts are, and the checks that
// `load` and `open` both make of them. Such files must open for ever.
import { StrewError } from '../errors.js';
import { fieldsOf } from '../io/bytes.js';
import { crc32 } from '../io/crc32.js';
import { formatError, quote } from '../io/format-errors.js';
import type { Range } from '../io/ranges/reader.js';
import type { SafetensorsHeader } from '../io/safetensors-header.js';
import type { Metric } from '../ops/nearest.js';
import { allocate } from '../runtime/raw.js';
import { bindings, checked } from '../runtime/wasm.js';
import { isSameShape, showShape, sizeOf } from '../shapes.js';
import { readSettings, type Settings, wholeNumber } from './arguments.js';
import { copyIn, type Handle } from './engine.js';
import { addressOf } from './vectors.js';

export const FORMAT = 'strew.VectorIndex';
export const VERSION = '1';
export const CHECKSUM_BYTES = 4;
const MOST_ROWS = 2 ** 31 - 1;

export interface Description extends Settings {
  readonly size: number;
  readonly lists: number;
  readonly probes: number;
}

/** A record is an id, a scale for 8 bits or fewer, a bias for 4, the values and a checksum. */
export function recordBytes({ width, bits }: Settings): number {
  return 8 + (bits <= 8 ? 4 : 0) + (bits === 4 ? 4 : 0) + (width * bits) / 8 + CHECKSUM_BYTES;
}

/** The file's tensors, in the order that they are written: dtype, bytes for each element, shape. */
export function partsOf(index: Description) {
  const { size, lists, width } = index;
  return {
    ids: ['F64', 8, [size]],
    places: ['U32', 4, [size]],
    centroids: ['F32', 4, [lists, width]],
    sizes: ['U32', 4, [lists]],
    checksums: ['U32', 4, [2]],
    records: ['U8', 1, [size, recordBytes(index)]],
  } satisfies Record<string, [string, number, number[]]>;
}

export type Ranges = Record<keyof ReturnType<typeof partsOf>, Range>;
export type Layout = Description & { readonly ranges: Ranges };

export function listsChecksum(
  index: Description,
  centroids: Uint8Array,
  sizes: Uint8Array,
): number {
  const settings = new TextEncoder().encode(`${index.metric} ${index.bits} ${index.probes}`);
  return crc32(sizes, crc32(centroids, crc32(settings, 0)));
}

export function directoryChecksum(ids: Uint8Array, places: Uint8Array): number {
  return crc32(places, crc32(ids, 0));
}

export const damaged = (op: string, problem: string): StrewError =>
  formatError(op, `the index is damaged: ${problem}`);

function describeFile(op: string, header: SafetensorsHeader): Description {
  const { format, version = '', metric = '', bits, probes } = header.readMetadata();
  if (format !== FORMAT) throw formatError(op, 'this safetensors file is not a saved VectorIndex');
  if (version !== VERSION) {
    throw formatError(
      op,
      `the file has version ${quote(version)}, but this strew reads ${VERSION}`,
    );
  }
  const [lists, width] = header.entries.get('centroids')?.shape ?? [];
  const [size] = header.entries.get('records')?.shape ?? [];
  const where = `${op}: the index is damaged`;
  try {
    return {
      ...readSettings(where, { width, metric: metric as Metric, bits: Number(bits) }),
      size: wholeNumber(where, 'the number of rows', size, 0, MOST_ROWS),
      lists: wholeNumber(where, 'the number of lists', lists, 1, MOST_ROWS),
      probes: wholeNumber(where, 'probes', Number(probes), 1, lists),
    };
  } catch (error) {
    throw new StrewError('format', (error as Error).message);
  }
}

/** Checks that a header is that of an index, and finds the parts. Other tensors are ignored. */
export function readLayout(op: string, header: SafetensorsHeader): Layout {
  const index = describeFile(op, header);
  const ranges = Object.entries(partsOf(index)).map(([name, [dtype, bytes, shape]]) => {
    const entry = header.entries.get(name);
    const [start, end] = entry?.data_offsets.map((offset) => header.dataOffset + offset) ?? [];
    const isRight = entry?.dtype === dtype && isSameShape(entry.shape, shape);
    if (isRight && end - start === bytes * sizeOf(shape)) return [name, { start, end }];
    throw damaged(op, `it needs a tensor "${name}" of ${dtype} ${showShape(shape)}`);
  });
  return { ...index, ranges: Object.fromEntries(ranges) };
}

/** A copy of some bytes, which a typed array of any kind can view. */
const aligned = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

export interface Lists {
  sizes: Uint32Array;
  /** The first record of each list, and then the number of records. */
  starts: Uint32Array;
  directoryChecksum: number;
}

export function readLists(
  op: string,
  layout: Layout,
  parts: Record<'centroids' | 'sizes' | 'checksums', Uint8Array>,
): [Lists, centroids: Float32Array] {
  const [checksum, directoryChecksum] = new Uint32Array(aligned(parts.checksums));
  if (checksum !== listsChecksum(layout, parts.centroids, parts.sizes)) {
    throw damaged(op, 'its settings and lists do not match their checksum');
  }
  const centroids = new Float32Array(aligned(parts.centroids));
  if (!centroids.every(Number.isFinite)) throw damaged(op, 'a centroid is not finite');
  const sizes = new Uint32Array(aligned(parts.sizes));
  const starts = new Uint32Array(layout.lists + 1);
  let total = 0;
  for (const [list, size] of sizes.entries()) {
    total += size;
    starts[list + 1] = total;
  }
  if (total !== layout.size) throw damaged(op, `its lists hold ${total} of ${layout.size} rows`);
  return [{ sizes, starts, directoryChecksum }, centroids];
}

/** Gives an empty index the file's centroids, and room for `rows`. Call it within a scope. */
export function setCentroids(
  op: string,
  index: Handle,
  layout: Layout,
  values: Float32Array,
  rows: number,
) {
  const centroids = copyIn(op, 'float32', values, [layout.lists, layout.width]);
  checked(op, bindings._strew_index_set_centroids(index, centroids.handle, rows));
}

/** Every id, ascending, and the place of its record. */
export interface Directory {
  ids: Float64Array;
  places: Uint32Array;
}

export function checkDirectory(
  op: string,
  lists: Lists,
  parts: Record<'ids' | 'places', Uint8Array>,
): void {
  if (lists.directoryChecksum !== directoryChecksum(parts.ids, parts.places)) {
    throw damaged(op, 'its ids do not match their checksum');
  }
  const [ids, places] = [fieldsOf(parts.ids), fieldsOf(parts.places)];
  const size = places.byteLength / 4;
  for (let i = 0, previous = -1; i < size; i++) {
    const id = ids.getFloat64(8 * i, true);
    if (!(id > previous && places.getUint32(4 * i, true) < size)) {
      throw damaged(op, `entry ${i} of its ids is out of order or out of range`);
    }
    previous = id;
  }
}

/** Checks some records, and adds them to a list of `index`. Call it within a scope. */
export function readRecords(
  op: string,
  index: Handle,
  list: number,
  records: Uint8Array,
  stride: number,
): void {
  const fields = fieldsOf(records);
  for (let at = 0; at < records.length; at += stride) {
    const end = at + stride - CHECKSUM_BYTES;
    if (crc32(records.subarray(at, end), 0) !== fields.getUint32(end, true)) {
      throw damaged(op, 'a row does not match its checksum');
    }
  }
  const count = records.length / stride;
  const stage = allocate(op, 'uint8', [records.length]);
  stage.storage(op).set(records);
  const read = bindings._strew_index_read_records(index, list, addressOf(stage), count, stride);
  if (checked(op, read) === count) return;
  const id = fields.getFloat64(read * stride, true);
  throw damaged(op, `the row of id ${id} is repeated, or is not valid`);
}

/** Records are handled about this many bytes at a time, so that the heap needs little room for them. */
const BYTES_AT_ONCE = 2 ** 20;

/** Cuts the records from `first` up to `end` into such runs. */
export function* runsOf(first: number, end: number, stride: number): Generator<[number, number]> {
  const step = Math.ceil(BYTES_AT_ONCE / stride);
  for (let at = first; at < end; at += step) yield [at, Math.min(at + step, end)];
}
