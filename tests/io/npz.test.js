import { gzipSync } from 'node:zlib';
import { init, memory } from 'strew';
import { readNpz } from 'strew/io';
import { seededRandom } from '../support/draw.js';
import { expectError, expectTensor } from '../support/expect.js';
import { asZip64, bytesOf, FIELDS, npy, withField, zip } from './files.js';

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
  // zlib is much quicker than fflate here. Between gzip's header and its trailer lies plain deflate.
  const file = npy('|u1', [values.length], values);
  const gzip = gzipSync(file, { level: 1 });
  let archive = withField(zip({ 'x.npy': gzip.subarray(10, -8) }, 0), FIELDS.method, 8, 2);
  archive = withField(archive, FIELDS.checksum, gzip.readUInt32LE(gzip.length - 8));
  const { x } = readNpz(withField(archive, FIELDS.size, file.length));
  expect(bytesOf(x.data()).equals(values)).toBe(true);
  x.dispose();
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
  ['encryption', withField(pair, FIELDS.flags, 1, 2), /encrypted/],
  ['bzip2', withField(pair, FIELDS.method, 12, 2), /method 12/],
])('an archive with %s is refused', (_, archive, message) => {
  expectError(() => readNpz(archive), 'format', message);
});
