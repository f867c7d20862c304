// The stored format.
import { readFileSync } from 'node:fs';
import { init, memory, StrewError } from 'strew';
import { openSafetensors, readSafetensors, writeSafetensors } from 'strew/io';
import { VectorIndex } from 'strew/search';
import { seededRandom } from '../support/draw.js';
import { expectError } from '../support/expect.js';
import { KINDS, range, source } from './data.js';
import { fileHead, record } from './writer.js';

beforeAll(() => init());

const sample = (name) => readFileSync(new URL(`./samples/${name}.safetensors`, import.meta.url));

/** Reads every part of a file through `open`, and gives what it finds. */
async function readRemotely(source, query) {
  const index = await VectorIndex.open(source);
  try {
    await index.has(0);
    return await index.search(query, 1000);
  } finally {
    index.dispose();
  }
}

test.each(KINDS)('an index by %s in %i bits comes back as it was', async (metric, bits) => {
  const draw = source(10, { clumps: 5 });
  const index = new VectorIndex({ width: 10, metric, bits });
  const queries = draw(5);
  const expectSame = () => {
    const bytes = index.save();
    // At an odd address, as a part of a larger download may be.
    const copy = VectorIndex.load(Buffer.concat([Buffer.of(0), bytes]).subarray(1));
    expect(copy).toMatchObject({ size: index.size, width: 10, metric, bits });
    expect(copy.search(queries, 7)).toEqual(index.search(queries, 7));
    expect(Buffer.compare(copy.save(), bytes)).toBe(0);
    copy.add(2 ** 40, queries[0]);
    expect(copy.search(queries[0], 1, { among: [2 ** 40] }).ids).toEqual([2 ** 40]);
    copy.dispose();
  };
  expectSame();
  index.add(range(400, 2 ** 53 - 399), draw(400));
  expectSame();
  await index.cluster({ recall: 0.5 });
  index.remove(range(150, 2 ** 53 - 300));
  index.add(range(40), draw(40));
  expectSame();
  index.dispose();
});

// These files were saved by the first release of the format. Never write them again.
// Each has 48 rows in four lists: id 2^40 + i has the vector [cos(i / 8), sin(i / 8), 0.5, -0.25].
test.each([
  ['cosine-8', [16, 17, 15], 0.999],
  ['l2-4', [16, 17, 15], 0.05],
  ['dot-16', [16, 17, 15], 1.311],
  ['l2-32', [16, 17, 15], 0.05],
])('the stored sample %s opens', async (name, nearest, value) => {
  const query = [Math.cos(2.05), Math.sin(2.05), 0.5, -0.25];
  const index = VectorIndex.load(sample(name));
  expect([`${index.metric}-${index.bits}`, index.size]).toEqual([name, 48]);
  const found = index.search(query, 1000);
  expect(found.ids.slice(0, 3).sort()).toEqual(nearest.map((i) => 2 ** 40 + i).sort());
  expect(found.values[0]).toBeCloseTo(value, index.bits === 4 ? 1 : 2);
  expect(await readRemotely(new Blob([sample(name)]), query)).toEqual(found);
  index.dispose();
});

describe('a file that is written from the manual', () => {
  const rows = [record(9, [0.5, 1], Uint8Array.of(0x42)), record(4, [1, -3], Uint8Array.of(0x03))];
  const file = (changes, records = rows) =>
    Buffer.concat([
      fileHead({
        ...{ metric: 'dot', bits: 4, probes: 1, stride: 21 },
        centroids: Float32Array.of(2, 3, 0, -3),
        sizes: Uint32Array.of(1, 1),
        ids: Float64Array.of(4, 9),
        places: Uint32Array.of(1, 0),
        ...changes,
      }),
      ...records,
    ]);

  test('loads, and is what save writes', () => {
    const index = VectorIndex.load(file());
    expect(index.search([1, 10], 2)).toEqual({ ids: [9, 4], values: [32, -30] });
    expect(Buffer.compare(index.save(), file())).toBe(0);
  });

  test('may hold other tensors and metadata, in any order', async () => {
    const { metadata } = await openSafetensors(new Blob([file()]));
    const bytes = writeSafetensors(
      { notes: Float64Array.of(1), ...readSafetensors(file()) },
      { metadata: { ...metadata, by: 'us' } },
    );
    expect(VectorIndex.load(bytes).search([1, 10], 2).ids).toEqual([9, 4]);
    expect((await readRemotely(new Blob([bytes]), [1, 10])).ids).toEqual([9, 4]);
  });

  const withRow = (...fields) => file({}, [rows[0], record(...fields, Uint8Array.of(1))]);

  // Their checksums are right, so each reaches a check of its own.
  test.each([
    ['not a saved VectorIndex', file({ metadata: { format: 'pt' } })],
    ['version "2"', file({ metadata: { version: '2' } })],
    ["metric is 'ip'", file({ metric: 'ip' })],
    ['bits is 3', file({ bits: 3 })],
    ['probes is 3', file({ probes: 3 })],
    ['"records" of U8 [2, 18]', file({ bits: 8 })],
    ['centroid is not finite', file({ centroids: Float32Array.of(2, 3, NaN, 0) })],
    ['hold 4294967298 of 2', file({ sizes: Uint32Array.of(2 ** 32 - 1, 3) })],
    ['entry 1 of its ids', file({ ids: Float64Array.of(9, 4) })],
    ['entry 0 of its ids', file({ places: Uint32Array.of(2, 0) })],
    ['id 0.5', withRow(0.5, [1, 0])],
    ['id -4', withRow(-4, [1, 0])],
    ['id NaN', withRow(NaN, [1, 0])],
    ['id 4', withRow(4, [Infinity, 0])],
    ['id 9 is repeated', file({ sizes: Uint32Array.of(2, 0) }, [rows[0], rows[0]])],
    ['an .npy file', Buffer.from('\x93NUMPY\x01\x00 and so on', 'latin1')],
  ])('is refused for: %s', async (message, bytes) => {
    expectError(() => VectorIndex.load(bytes), 'format', message);
    await expect(readRemotely(new Blob([bytes]), [1, 1])).rejects.toMatchObject({
      code: 'format',
      message: expect.stringContaining(message),
    });
  });

  test('is refused before memory is spent, if it claims more than a function gives', async () => {
    const claim = { length: 2e9, byteLength: 0, buffer: new ArrayBuffer(0) };
    const head = fileHead({
      metric: 'dot',
      bits: 32,
      probes: 1,
      centroids: new Float32Array(1),
      sizes: Uint32Array.of(2e9),
      ids: claim,
      places: claim,
      stride: 16,
    });
    await expect(
      readRemotely((start, end) => head.subarray(start, end), [1]),
    ).rejects.toMatchObject({ code: 'format' });
  });
});

test('any damage is a format error, unless it leaves the meaning as it was', async () => {
  const random = seededRandom(25);
  const below = (limit) => Math.floor(random() * limit);
  const MUTATIONS = [
    (bytes) => bytes.fill(bytes[below(bytes.length)] ^ (1 << below(8)), ...spanOf(bytes, 1)),
    (bytes) => bytes.fill([0, 255][below(2)], ...spanOf(bytes, 40)),
    (bytes) => bytes.subarray(0, below(bytes.length)),
    (bytes) => bytes.copyWithin(below(bytes.length), ...spanOf(bytes, 11)),
    (bytes) => {
      const [start, end] = spanOf(bytes, 20);
      return Buffer.concat([bytes.subarray(0, end), bytes.subarray(start)]);
    },
    // A number in the header changes, and the header stays valid JSON.
    (bytes) => {
      const end = 8 + bytes.readUint32LE();
      const text = bytes.toString('latin1', 8, end);
      const numbers = [...text.matchAll(/\d+/g)];
      const { 0: old, index } = numbers[below(numbers.length)];
      const next = [0, 1, Number(old) + 1, 2 * old, 2 ** 31, 2 ** 32 + Number(old), 1e15][below(7)];
      const json = Buffer.from(text.slice(0, index) + next + text.slice(index + old.length));
      const length = Buffer.alloc(8);
      length.writeUint32LE(json.length);
      return Buffer.concat([length, json, bytes.subarray(end)]);
    },
  ];
  function spanOf(bytes, most) {
    const start = below(bytes.length);
    return [start, Math.min(start + 1 + below(most), bytes.length)];
  }
  const loadAndSearch = async (bytes, query) => {
    const index = VectorIndex.load(bytes);
    const found = index.search(query, 1000);
    index.dispose();
    return found;
  };
  const query = [1, 2, 3, 4];
  const idle = memory();
  let refusals = 0;
  for (const sound of ['cosine-8', 'l2-4', 'dot-16', 'l2-32'].map(sample)) {
    const right = await loadAndSearch(sound, query);
    for (let round = 0; round < 600; round++) {
      const bytes = MUTATIONS[round % MUTATIONS.length](Buffer.from(sound));
      const outcome = await (round % 5 === 0
        ? readRemotely((start, end) => bytes.subarray(start, end), query)
        : loadAndSearch(bytes, query)
      ).catch((error) => error);
      if (outcome instanceof StrewError && outcome.code === 'format') refusals++;
      else expect(outcome).toEqual(right);
    }
  }
  expect(refusals).toBeGreaterThan(2200);
  expect(memory().tensors).toBeLessThanOrEqual(idle.tensors);
  expect(memory().bytes).toBeLessThanOrEqual(idle.bytes);
});
