// A saved index of a million rows of 384, on a loopback server. Its 412 MB never exist: a list's
// records are made whenever they are asked for.
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { crc32 } from 'node:zlib';
import { seededRandom } from '../support/draw.js';
import { serve } from '../support/server.js';
import { fileHead, record } from './writer.js';

const [ROWS, WIDTH, LISTS] = [1_000_000, 384, 2000];
const LIST_ROWS = ROWS / LISTS;
const STRIDE = 16 + WIDTH;
export const LIST_BYTES = LIST_ROWS * STRIDE;
/** More than a Worker may make requests for. */
export const PROBES = 60;

const random = seededRandom(1);
const draw = (length, most) => new Int8Array(length).map(() => (2 * random() - 1) * most);
const centres = draw(LISTS * WIDTH, 80);
const noise = draw(ROWS + WIDTH, 40);

const idAt = (place) => 2 ** 40 + 3 * place;

function writeCodes(place, out, at = 0) {
  const first = Math.floor(place / LIST_ROWS) * WIDTH;
  for (let i = 0; i < WIDTH; i++) out[at + i] = centres[first + i] + noise[place + i];
  return out;
}

/** A row of the index, as JSON can carry it. */
export const rowAt = (place) => ({ id: idAt(place), vector: writeCodes(place, []) });

const BLANK_RECORD = record(0, [1], new Int8Array(WIDTH));

function recordsOf(list) {
  const bytes = Buffer.concat(Array.from({ length: LIST_ROWS }, () => BLANK_RECORD));
  for (let row = 0, at = 0; row < LIST_ROWS; row++, at += STRIDE) {
    const place = list * LIST_ROWS + row;
    bytes.writeDoubleLE(idAt(place), at);
    writeCodes(place, bytes, at + 12);
    bytes.writeUint32LE(crc32(bytes.subarray(at, at + STRIDE - 4)), at + STRIDE - 4);
  }
  return bytes;
}

function* bytesBetween(head, start, end) {
  if (start < head.length) yield head.subarray(start, end);
  const [from, to] = [Math.max(start - head.length, 0), end - head.length];
  for (let list = Math.floor(from / LIST_BYTES); list * LIST_BYTES < to; list++) {
    yield recordsOf(list).subarray(Math.max(from - list * LIST_BYTES, 0), to - list * LIST_BYTES);
  }
}

/** Serves it as `/index.safetensors`. `takeCounts` gives the requests and bytes since its last call. */
export async function serveMillion() {
  const places = new Uint32Array(ROWS).map((_, place) => place);
  const head = fileHead({
    ...{ metric: 'l2', bits: 8, probes: PROBES, stride: STRIDE, places },
    centroids: Float32Array.from(centres),
    sizes: new Uint32Array(LISTS).fill(LIST_ROWS),
    ids: new Float64Array(places).map(idAt),
  });
  const length = head.length + ROWS * STRIDE;
  let counts = { requests: 0, bytes: 0 };
  const sendRange = (request, response) => {
    const [start, last] = request.headers.range.match(/\d+/g).map(Number);
    counts.requests++;
    counts.bytes += last + 1 - start;
    response.writeHead(206, { 'Content-Range': `bytes ${start}-${last}/${length}`, ETag: '"1"' });
    pipeline(Readable.from(bytesBetween(head, start, last + 1)), response).catch(() => {});
  };
  const server = await serve({ routes: { '/index.safetensors': sendRange } });
  const takeCounts = () => {
    const taken = counts;
    counts = { requests: 0, bytes: 0 };
    return taken;
  };
  return { ...server, takeCounts };
}

/**
 * Checks a host, whose `search(vector, k, options)` opens the index at its first call. That call too
 * must keep within 50 requests.
 */
export async function expectMillionServed(server, search) {
  const ask = async (vector, options, mostBytes) => {
    server.takeCounts();
    const found = await search(vector, 10, options);
    const { requests, bytes } = server.takeCounts();
    expect(requests).toBeLessThanOrEqual(50);
    expect(bytes).toBeLessThan(mostBytes);
    expect(new Set(found.ids).size).toBe(10);
    return found;
  };
  const [first, last] = [rowAt(123_456), rowAt(ROWS - 1)];
  const others = await ask(first.vector, { exclude: [first.id] }, 70e6);
  const all = await ask(first.vector, {}, 50e6);
  expect(all).toEqual({
    ids: [first.id, ...others.ids.slice(0, 9)],
    values: [0, ...others.values.slice(0, 9)],
  });
  expect((await ask(last.vector, { probes: 8 }, 8 * LIST_BYTES + 1)).ids[0]).toBe(last.id);
  // One row in a thousand, from all over the file.
  const among = Array.from({ length: 1000 }, (_, i) => idAt(1000 * i + 999));
  const { ids } = await ask(last.vector, { among }, 50e6);
  expect([ids[0], ids.every((id) => among.includes(id))]).toEqual([last.id, true]);
}
