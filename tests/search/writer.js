// Writes a saved index from its description in docs/index-file.md, with none of strew's code.
import { crc32 } from 'node:zlib';

const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);

/** `values` is a typed array as it is stored; `factors` has the scale and the bias, if any. */
export function record(id, factors, values) {
  const fields = [Float64Array.of(id), Float32Array.from(factors), values, new Uint32Array(1)];
  const bytes = Buffer.concat(fields.map(bytesOf));
  bytes.writeUint32LE(crc32(bytes.subarray(0, -4)), bytes.length - 4);
  return bytes;
}

/** All of a file but its records, which follow. `centroids` is flat. */
export function fileHead({
  metric,
  bits,
  probes,
  centroids,
  sizes,
  ids,
  places,
  stride,
  metadata,
}) {
  const checksum = (...parts) => parts.reduce((crc, part) => crc32(part, crc), 0);
  const checksums = Uint32Array.of(
    checksum(`${metric} ${bits} ${probes}`, bytesOf(centroids), bytesOf(sizes)),
    checksum(bytesOf(ids), bytesOf(places)),
  );
  const parts = [
    ['ids', 'F64', [ids.length], ids],
    ['places', 'U32', [ids.length], places],
    ['centroids', 'F32', [sizes.length, centroids.length / sizes.length], centroids],
    ['sizes', 'U32', [sizes.length], sizes],
    ['checksums', 'U32', [2], checksums],
    ['records', 'U8', [ids.length, stride], { byteLength: ids.length * stride }],
  ];
  const settings = { metric, bits: `${bits}`, probes: `${probes}`, ...metadata };
  const header = { __metadata__: { format: 'strew.VectorIndex', version: '1', ...settings } };
  let end = 0;
  for (const [name, dtype, shape, { byteLength }] of parts) {
    header[name] = { dtype, shape, data_offsets: [end, end + byteLength] };
    end += byteLength;
  }
  const text = JSON.stringify(header);
  const json = Buffer.from(text.padEnd(Math.ceil(text.length / 8) * 8));
  const length = bytesOf(BigUint64Array.of(BigInt(json.length)));
  return Buffer.concat([length, json, ...parts.slice(0, -1).map((part) => bytesOf(part[3]))]);
}
