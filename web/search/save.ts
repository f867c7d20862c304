// Writes an index as a file, and reads a whole one back.
import { allocateFile, fieldsOf } from '../io/bytes.js';
import { crc32 } from '../io/crc32.js';
import { encodeSafetensorsHeader } from '../io/safetensors-header.js';
import type { HeaderEntry } from '../io/safetensors-layout.js';
import { gather } from '../ops/gather.js';
import { argsort } from '../ops/sort.js';
import { scope } from '../runtime/lifetime.js';
import { allocate } from '../runtime/raw.js';
import { withTrace } from '../runtime/tracing.js';
import { bindings, checked } from '../runtime/wasm.js';
import { sizeOf } from '../shapes.js';
import { Tensor } from '../tensor.js';
import type { Handle } from './engine.js';
import {
  CHECKSUM_BYTES,
  checkDirectory,
  type Description,
  directoryChecksum,
  FORMAT,
  type Layout,
  listsChecksum,
  partsOf,
  type Ranges,
  readLists,
  readRecords,
  recordBytes,
  runsOf,
  setCentroids,
  VERSION,
} from './format.js';
import { addressOf } from './vectors.js';

type Parts = Record<keyof Ranges, Uint8Array>;

/** A file with only its header written, and a view of each part. */
function blankFile(op: string, index: Description): [Uint8Array<ArrayBuffer>, Parts] {
  let end = 0;
  const entries = Object.entries(partsOf(index)).map(
    ([name, [dtype, bytes, shape]]): [string, HeaderEntry] => {
      const begin = end;
      end += bytes * sizeOf(shape);
      return [name, { dtype, shape, data_offsets: [begin, end] }];
    },
  );
  const { metric, bits, probes } = index;
  const metadata = {
    format: FORMAT,
    version: VERSION,
    metric,
    bits: `${bits}`,
    probes: `${probes}`,
  };
  const header = encodeSafetensorsHeader(op, entries, Object.entries(metadata));
  const file = allocateFile(op, header.length + end);
  file.set(header);
  const data = file.subarray(header.length);
  const parts = entries.map(([name, entry]) => [name, data.subarray(...entry.data_offsets)]);
  return [file, Object.fromEntries(parts)];
}

/** Writes the records of `slots`, and gives their ids. */
function writeRecords(op: string, index: Handle, slots: Tensor, out: Uint8Array, stride: number) {
  const ids = allocate(op, 'float64', [slots.size]);
  const fields = fieldsOf(out);
  for (const [first, end] of runsOf(0, slots.size, stride)) {
    const stage = allocate(op, 'uint8', [end - first, stride]);
    const slotsAt = addressOf(slots) + 4 * first;
    bindings._strew_index_write_records(index, slotsAt, end - first, addressOf(stage), stride);
    out.set(stage.storage(op), first * stride);
    stage.dispose();
    const idValues = ids.view();
    for (let place = first; place < end; place++) {
      const checksumAt = (place + 1) * stride - CHECKSUM_BYTES;
      fields.setUint32(checksumAt, crc32(out.subarray(place * stride, checksumAt), 0), true);
      idValues[place] = fields.getFloat64(place * stride, true);
    }
  }
  return ids;
}

export function saveIndex(op: string, index: Handle, about: Description): Uint8Array<ArrayBuffer> {
  const [file, parts] = blankFile(op, about);
  const fill = () => {
    const slots = allocate(op, 'uint32', [about.size]);
    const sizes = allocate(op, 'uint32', [about.lists]);
    checked(op, bindings._strew_index_list_slots(index, addressOf(slots), addressOf(sizes)));
    parts.sizes.set(sizes.storage(op));
    const centroids = Tensor.adopt(checked(op, bindings._strew_index_centroids(index)));
    parts.centroids.set(centroids.storage(op));
    const ids = writeRecords(op, index, slots, parts.records, recordBytes(about));
    const places = argsort(ids);
    parts.places.set(places.storage(op));
    parts.ids.set(gather(ids, places).storage(op));
  };
  // Within a compiled function, the sort must not become part of its program.
  withTrace(undefined, () => scope(fill));
  const checksums = fieldsOf(parts.checksums);
  checksums.setUint32(0, listsChecksum(about, parts.centroids, parts.sizes), true);
  checksums.setUint32(CHECKSUM_BYTES, directoryChecksum(parts.ids, parts.places), true);
  return file;
}

/** Fills an empty index from `file`. Call it within a scope. */
export function loadRows(op: string, index: Handle, layout: Layout, file: Uint8Array): void {
  const parts = Object.fromEntries(
    Object.entries(layout.ranges).map(([name, { start, end }]) => [
      name,
      file.subarray(start, end),
    ]),
  ) as Parts;
  const [lists, centroids] = readLists(op, layout, parts);
  checkDirectory(op, lists, parts);
  setCentroids(op, index, layout, centroids, layout.size);
  const stride = recordBytes(layout);
  for (let list = 0; list < layout.lists; list++) {
    for (const [first, end] of runsOf(lists.starts[list], lists.starts[list + 1], stride)) {
      const records = parts.records.subarray(first * stride, end * stride);
      scope(() => readRecords(op, index, list, records, stride));
    }
  }
}
