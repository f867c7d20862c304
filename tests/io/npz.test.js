import { jest } from '@jest/globals';
import { init, memory } from 'strew';
import { readNpz } from 'strew/io';
import { seededRandom } from '../support/draw.js';
import { expectError, expectTensor } from '../support/expect.js';
import { asZip64, bytesOf, FIELDS, npy, withField, zip, zipByZlib } from './files.js';

beforeAll(() => init());

const PAIR = npy('|u1', [2], [7, 8]);

describe.each([
  ['stored', 0],
  ['compressed', 6],
])('a %s archive', (_, level) => {
  const pair = zip({ 'x.npy': PAIR }, level);

  test('gives its arrays by name', () => {
    const arrays = readNpz(zip({ 'a.npy': PAIR, 'größe/b.npy': npy('>i2', [], [1, 0]) }, level));
    expect(Object.keys(arrays)).toEqual(['a', 'größe/b']);
    expectTensor(arrays.a, [7, 8], 'uint8');
    expectTensor(arrays['größe/b'], 256, 'int16');
  });

  test('may hold more after an array than its header says', () => {
    const archive = zip({ 'x.npy': Buffer.concat([PAIR, Buffer.alloc(1 << 16, 1)]) }, level);
    expectTensor(readNpz(archive).x, [7, 8]);
  });

  test('may be Zip64', () => {
    expectTensor(readNpz(asZip64(pair)).x, [7, 8]);
  });

  test('may hold an array that is unpacked in many steps', () => {
    const random = seededRandom(1);
    const values = new Int32Array(200_001).map((_, i) =>
      i % 50_000 < 25_000 ? random() * 1e4 : 0,
    );
    const { x } = readNpz(zip({ 'x.npy': npy('<i4', [values.length], bytesOf(values)) }, level));
    expect(bytesOf(x.data()).equals(bytesOf(values))).toBe(true);
  });

  test('is refused if its checksum is wrong', () => {
    expectError(() => readNpz(withField(pair, FIELDS.checksum, 1)), 'format', /"x": .*checksum/);
  });

  test('leaves no tensor behind when a later array is damaged', () => {
    const archive = zip({ 'a.npy': PAIR, 'b.npy': PAIR }, level);
    archive[archive.lastIndexOf('PK\x01\x02', -1, 'latin1') + FIELDS.checksum] ^= 1;
    expectError(() => readNpz(archive), 'format', /"b": .*checksum/);
  });

  test('allocates nothing when its directory and header agree on a false size', () => {
    const header = npy('|u1', [2 ** 30], []);
    const lying = withField(zip({ 'x.npy': header }, level), FIELDS.size, header.length + 2 ** 30);
    const { heapBytes } = memory();
    expectError(() => readNpz(lying), 'format', /claims 10737\d+ bytes, but the entry has \d+/);
    expect(memory().heapBytes).toBe(heapBytes);
  });
});

test('a compressed array that is too large to hold twice is read', () => {
  const values = new Uint8Array(2 ** 25 + 3);
  for (let i = 0; i < values.length; i += 4099) values[i] = i;
  // zlib is much quicker than fflate here.
  const { x } = readNpz(zipByZlib(npy('|u1', [values.length], values)));
  expect(bytesOf(x.data()).equals(values)).toBe(true);
  x.dispose();
});

describe('the work of unpacking', () => {
  /** The bytes that `run` copies, which is where an inflater's quadratic time would go. */
  function bytesCopiedBy(run) {
    const set = jest.spyOn(Object.getPrototypeOf(Uint8Array.prototype), 'set');
    try {
      run();
      return set.mock.calls.reduce((bytes, [source]) => bytes + source.length, 0);
    } finally {
      set.mockRestore();
    }
  }

  function expectLinear(archive, run) {
    const copied = bytesCopiedBy(() => run(archive));
    expect(copied).toBeGreaterThan(0);
    expect(copied).toBeLessThan(8 * archive.length);
  }

  const expectPair = (archive) => expectTensor(readNpz(archive).x, [7, 8]);

  test.each([16, 256])('is linear if the first block is marked final, in bytes below %i', (top) => {
    const random = seededRandom(1);
    const file = npy(
      '|u1',
      [2 ** 21],
      new Uint8Array(2 ** 21).map(() => random() * top),
    );
    const damaged = zipByZlib(file, (stream) => stream.fill(stream[0] | 1, 0, 1));
    expectLinear(damaged, (archive) =>
      expectError(() => readNpz(archive), 'format', /claims \d+ bytes, but the entry has \d+/),
    );
  });

  test('is linear if other bytes follow the last block', () => {
    expectLinear(
      zipByZlib(PAIR, (stream) => Buffer.concat([stream, Buffer.alloc(2 ** 21)])),
      expectPair,
    );
  });

  test('is linear if many empty blocks come first', () => {
    const empty = Buffer.alloc(5 * 2 ** 18, Buffer.of(0, 0, 0, 255, 255));
    expectLinear(
      zipByZlib(PAIR, (stream) => Buffer.concat([empty, stream])),
      expectPair,
    );
  });

  test('ends at the first entry that holds more than it claims', () => {
    const archive = zip({
      'a.npy': Buffer.concat([PAIR, Buffer.alloc(2 ** 17)]),
      'b.npy': PAIR.subarray(0, 20),
    });
    const lying = withField(archive, FIELDS.size, PAIR.length);
    expectError(() => readNpz(lying), 'format', /"a": .*has more/);
  });
});

test.each([
  ['plain', (archive) => archive],
  ['Zip64', asZip64],
])('of two %s archives end to end, the later is read', (_, form) => {
  const holding = (value) => form(zip({ 'x.npy': npy('|u1', [], [value]) }, 0));
  expectTensor(readNpz(Buffer.concat([holding(1), holding(2)])).x, 2);
});

test("entries past the directory's count are read", () => {
  const archive = zip({ 'x.npy': PAIR, 'y.npy': PAIR });
  archive.writeUInt16LE(1, archive.length - 12);
  expect(Object.keys(readNpz(archive))).toEqual(['x', 'y']);
});

test('an archive may be empty', () => {
  expect(readNpz(zip({}))).toEqual({});
});

test('names picks arrays', () => {
  const archive = zip({ 'x.npy': PAIR, 'y.npy': PAIR });
  expect(Object.getOwnPropertyNames(readNpz(archive, { names: ['x'] }))).toEqual(['x']);
});

test('of two entries with one name, the later counts', () => {
  const archive = zip({ 'x.npy': PAIR, 'y.npy': npy('|u1', [], [9]) }, 0).toString('latin1');
  const { x } = readNpz(Buffer.from(archive.replaceAll('y.npy', 'x.npy'), 'latin1'));
  expectTensor(x, 9);
});

test('an array keeps its ending only beside a member that has its bare name', () => {
  const arrays = readNpz(zip({ 'x.npy': PAIR, x: npy('|u1', [], [9]), 'x.npy.npy.npy': PAIR }));
  expect(Object.keys(arrays)).toEqual(['x.npy', 'x', 'x.npy.npy']);
  expectTensor(arrays.x, 9);
});

test('the arrays x and x.npy of one savez keep those names', () => {
  expect(Object.keys(readNpz(zip({ 'x.npy': PAIR, 'x.npy.npy': PAIR })))).toEqual(['x', 'x.npy']);
});

test('__proto__ is a name like any other', () => {
  const arrays = readNpz(zip({ '__proto__.npy': PAIR }));
  expect(Object.keys(arrays)).toEqual(['__proto__']);
  expect(arrays.shape).toBeUndefined();
});

const pair = zip({ 'x.npy': PAIR });
const bomb = zip({ 'x.npy': Buffer.concat([PAIR, Buffer.alloc(1 << 22)]) });
test.each([
  ['more than it claims', withField(bomb, FIELDS.size, PAIR.length), /but the entry has more/],
  ['a size past the limit', withField(pair, FIELDS.size, 2 ** 31 + 1), /the limit is 2147483648/],
  ['data past its end', withField(pair, FIELDS.packedSize, 1e6), /truncated or damaged/],
  ['a cut-off stream', withField(pair, FIELDS.packedSize, 20), /compressed data is damaged/],
  [
    'entries that overlap',
    withField(zip({ 'x.npy': PAIR, 'y.npy': PAIR }), FIELDS.packedSize, 100),
    /overlap/,
  ],
  ['a vast name', zip({ ['x'.repeat(20_000)]: PAIR }), /a name in the file has 20000 bytes/],
  ['encryption', withField(pair, FIELDS.flags, 1, 2), /encrypted/],
  ['bzip2', withField(pair, FIELDS.method, 12, 2), /method 12/],
])('an archive with %s is refused', (_, archive, message) => {
  expectError(() => readNpz(archive), 'format', message);
});
