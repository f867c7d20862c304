import { gzipSync } from 'node:zlib';
import { init, memory } from 'strew';
import { readNpz } from 'strew/io';
import { seededRandom } from '../support/draw.js';
import { expectError, expectTensor } from '../support/expect.js';
import { asZip64, bytesOf, directoryOf, npy, text, zip } from './files.js';

beforeAll(() => init());

const PAIR = npy('|u1', [2], [7, 8]);

/** `archive` with a 16- or 32-bit field of its first directory entry overwritten. */
function withField(archive, offset, value, width = 4) {
  const copy = Buffer.from(archive);
  copy.writeUIntLE(value, directoryOf(copy) + offset, width);
  return copy;
}
const [FLAGS, METHOD, CHECKSUM, PACKED_SIZE, SIZE] = [8, 10, 16, 20, 24];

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
    expectError(() => readNpz(withField(pair, CHECKSUM, 1)), 'format', /"x": .*checksum/);
  });

  test('leaves no tensor behind when a later array is damaged', () => {
    const archive = zip({ 'a.npy': PAIR, 'b.npy': PAIR }, level);
    archive[archive.lastIndexOf('PK\x01\x02', -1, 'latin1') + CHECKSUM] ^= 1;
    expectError(() => readNpz(archive), 'format', /"b": .*checksum/);
  });

  test('allocates nothing when its directory and header agree on a false size', () => {
    const header = npy('|u1', [2 ** 30], []);
    const lying = withField(zip({ 'x.npy': header }, level), SIZE, header.length + 2 ** 30);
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
  let archive = withField(zip({ 'x.npy': gzip.subarray(10, -8) }, 0), METHOD, 8, 2);
  archive = withField(archive, CHECKSUM, gzip.readUInt32LE(gzip.length - 8));
  const { x } = readNpz(withField(archive, SIZE, file.length));
  expect(bytesOf(x.data()).equals(values)).toBe(true);
  x.dispose();
});

test('an archive may be empty', () => {
  expect(readNpz(zip({}))).toEqual({});
});

test('names picks arrays, and the others may be of any dtype', () => {
  const archive = zip({ 'x.npy': PAIR, 'words.npy': npy('<U1', [0], []) });
  expect(Object.keys(readNpz(archive, { names: ['x'] }))).toEqual(['x']);
  expectError(() => readNpz(archive), 'format', /^readNpz: "words": unsupported dtype/);
});

test('__proto__ is a name like any other', () => {
  const arrays = readNpz(zip({ '__proto__.npy': PAIR }));
  expect(Object.keys(arrays)).toEqual(['__proto__']);
  expect(arrays.shape).toBeUndefined();
});

const pair = zip({ 'x.npy': PAIR });
const bomb = zip({ 'x.npy': Buffer.concat([PAIR, Buffer.alloc(1 << 22)]) });
test.each([
  ['more than it claims', withField(bomb, SIZE, PAIR.length), /but the entry has more/],
  ['a size past the limit', withField(pair, SIZE, 2 ** 31 + 1), /the limit is 2147483648/],
  ['data past its end', withField(pair, PACKED_SIZE, 1e6), /truncated or damaged/],
  ['a cut-off stream', withField(pair, PACKED_SIZE, 20), /compressed data is damaged/],
  ['encryption', withField(pair, FLAGS, 1, 2), /encrypted/],
  ['bzip2', withField(pair, METHOD, 12, 2), /method 12/],
  ['another kind of file', zip({ 'a.txt': text('hello') }), /"a.txt": this is not an .npy file/],
  ['one name twice', zip({ 'x.npy': PAIR, x: PAIR }), /two arrays are named "x"/],
])('an archive with %s is refused', (_, archive, message) => {
  expectError(() => readNpz(archive), 'format', message);
});
