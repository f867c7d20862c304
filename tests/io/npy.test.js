import { init, memory, tensor } from 'strew';
import { readNpy, writeNpy } from 'strew/io';
import { DTYPES } from '../reference/dtypes.js';
import { assertIdentical } from '../support/compare.js';
import { toTensor } from '../support/device.js';
import { Draw, seededChoices } from '../support/draw.js';
import { expectError, expectNoLeak, expectTensor, toPlain } from '../support/expect.js';
import { bytesOf, npy, npyWithHeader } from './files.js';

beforeAll(() => init());

const COUNTING = bytesOf(Int16Array.from({ length: 12 }, (_, i) => i));

describe('readNpy', () => {
  test.each([1, 2, 3])('reads version %i', (version) => {
    expectTensor(readNpy(npy('<i2', [2], [1, 0, 255, 255], { version })), [1, -1], 'int16');
  });

  test.each([
    ['>u2', [1, 2], 0x0102],
    ['>f2', [0x3e, 0], 1.5],
    ['>f4', [0x3f, 0xc0, 0, 0], 1.5],
    ['>i8', [0x7f, 0, 0, 0, 0, 0, 0, 1], 0x7f00000000000001n],
    ['=u2', [1, 2], 0x0201],
  ])('reads the byte order of %s', (descr, data, value) => {
    const file = npy(descr, [], data);
    const original = Buffer.from(file);
    expect(readNpy(file).item()).toBe(value);
    expect(file).toEqual(original);
  });

  test('reads Fortran order, and frees its working copy', () => {
    const file = npy('<i2', [2, 3, 2], COUNTING, { fortran: true });
    const before = memory().tensors;
    const x = readNpy(file);
    expect([x.shape, [...x.data()]]).toEqual([
      [2, 3, 2],
      [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11],
    ]);
    expect(memory().tensors).toBe(before + 1);
  });

  test('reads any non-zero bool byte as true', () => {
    expect([...readNpy(npy('|b1', [3], [0, 2, 255])).data()]).toEqual([0, 1, 1]);
  });

  test.each([
    `{"shape":(2,),"fortran_order":False,"descr":"|u1"}`,
    `{ 'descr' : 'u1' ,\n 'fortran_order' : False , 'shape' : ( 2L , ) , }   `,
    `{u'descr': u'|u1', u'fortran_order': False, u'shape': (2,)}`,
    `{'descr': '|u1', # it's bytes\n 'fortran_order': (False), \\\n 'shape': (+0x2,)} # end`,
    `{'descr': '<f4', 'descr': '|u1', 'fortran_order': False, 'shape': ((2),)}`,
    `{'descr': '|u1', 'fortran_order': False, 'shape': (2)}`,
  ])('reads the header %s', (dict) => {
    expectTensor(readNpy(npyWithHeader(dict, [4, 5])), [4, 5], 'uint8');
  });

  test.each([
    ['<f', 'float32'],
    ['>d', 'float64'],
    ['b', 'int8'],
    ['?', 'bool'],
    ['=H', 'uint16'],
    ['<q', 'int64'],
    ['float16', 'float16'],
    ['double', 'float64'],
  ])('reads the dtype %s as %s', (descr, dtype) => {
    expect(readNpy(npy(descr, [0], [])).dtype).toBe(dtype);
  });

  test.each([
    ['a second array', npy('<f8', [1], Buffer.alloc(8))],
    ['padding', Buffer.alloc(3)],
  ])('reads the first array, where %s follows it', (_, rest) => {
    const read = (file) => readNpy(Buffer.concat([file, rest]));
    expectTensor(read(npy('>i2', [2], [0, 1, 0, 2])), [1, 2], 'int16');
    expectTensor(read(npy('<f4', [0], [])), [], 'float32');
  });

  test.each([
    ['<U3', /unsupported dtype "<U3" \(strings\)/],
    ['|O', /pickled Python objects/],
    ['<c8', /complex/],
    ['<M8[ns]', /dates/],
    ['<f16', /unsupported dtype "<f16"/],
    ['constructor', /unsupported dtype/],
  ])('names the unsupported dtype %s', (descr, message) => {
    expectError(() => readNpy(npy(descr, [0], [])), 'format', message);
  });

  const structured = `{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': (0,), }`;
  const withShape = (shape) => `{'descr': '|u1', 'fortran_order': False, 'shape': ${shape}, }`;
  test.each([
    ['a structured dtype', npyWithHeader(structured), /structured/],
    ['missing data', npy('<f4', [3], [0, 0]), /truncated.*float32 \[3\] needs 12 bytes.* 2 are/],
    ['a huge shape', npy('<f8', [20000, 20000], [0]), /needs 3200000000 bytes/],
    ['a shape that wraps in 32 bits', npy('|u1', [65536, 65536], []), /needs 4294967296 bytes/],
    ['a huge empty shape', npy('|u1', [0, 2 ** 31], []), /dimensions run from 0 to 2147483647/],
    ['vast axes beside an empty one', npy('|u1', [0, 2 ** 20, 2 ** 20], []), /is too large/],
    ['a negative dimension', npy('|u1', [-1, -1], [0]), /shape \[-1, -1\]/],
    ['rank 9', npy('|u1', Array(9).fill(1), [0]), /9 axes; the most is 8/],
    ['a fraction', npyWithHeader(withShape('(1.5,)'), [0]), /header is not a dict/],
    ['code', npyWithHeader(withShape('(1,), __import__("os")'), [0]), /header is not a dict/],
    ['a missing comma', npyWithHeader(withShape('(1 1)'), [0]), /header is not a dict/],
    ['deep nesting', npyWithHeader(withShape('('.repeat(60_000))), /header is not a dict/],
    ['an open string', npyWithHeader(`'${"\\'".repeat(30_000)}`), /header is not a dict/],
    ['a missing key', npyWithHeader(`{'descr': '|u1', 'shape': ()}`, [0]), /header is not a dict/],
    ['version 4', npy('|u1', [], [0], { version: 4 }), /version 4.0/],
    ['a long header', npyWithHeader(' '.repeat(70_000), [], 2), /70001 bytes; the limit is 65535/],
  ])('refuses %s before it allocates', (_, file, message) => {
    const { heapBytes } = memory();
    expectError(() => readNpy(file), 'format', /^readNpy: /, message);
    expect(memory().heapBytes).toBe(heapBytes);
  });
});

describe('writeNpy', () => {
  test('writes the header that NumPy documents, with the data aligned to 64 bytes', () => {
    const dict = `{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }`;
    const expected = npyWithHeader(dict.padEnd(117), [1, 0, 254, 255]);
    expect(Buffer.from(writeNpy(tensor(Int16Array.of(1, -2))))).toEqual(expected);
  });

  test.each(DTYPES)('round-trips %s', (dtype) => {
    const draw = new Draw(seededChoices(1), {});
    for (const shape of [[], [0], [5], [2, 0, 3], [3, 7], [1, 2, 1, 2, 1, 2, 1, 2]]) {
      const plain = draw.tensor(dtype, shape, 'extreme');
      assertIdentical(dtype, toPlain(readNpy(writeNpy(toTensor({ tensor }, plain)))), plain);
    }
  });

  test('takes plain data', () => {
    const before = memory().tensors;
    const file = writeNpy([[1, 2]]);
    expect(memory().tensors).toBe(before);
    expectNoLeak(() => expectTensor(readNpy(file), [[1, 2]], 'float32'));
  });

  test('refuses a disposed tensor', () => {
    const x = tensor(1);
    x.dispose();
    expectError(() => writeNpy(x), 'disposed', /^writeNpy/);
  });
});
