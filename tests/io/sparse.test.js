import { readFileSync } from 'node:fs';
import { arange, cast, equal, gatherReduce, init, reshape } from 'strew';
import { readNpy, readSparse } from 'strew/io';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';
import { describeShared, sharedPath } from '../support/shared.js';
import { bytesOf, npy, text, zip } from './files.js';

beforeAll(() => init());

const longs = (...values) =>
  npy('<i8', [values.length], bytesOf(BigInt64Array.from(values, BigInt)));
const doubles = (...values) => npy('<f8', [values.length], bytesOf(Float64Array.from(values)));
const word = (name) => npy('|S3', [], text(name));

/** `[[0, 0, 5], [6, 7, 0]]`, but for `changes`. */
function matrix(changes) {
  const members = {
    format: word('csr'),
    shape: longs(2, 3),
    data: doubles(5, 6, 7),
    indices: longs(2, 0, 1),
    indptr: longs(0, 1, 3),
    ...changes,
  };
  const present = Object.entries(members).filter(([, bytes]) => bytes);
  return zip(Object.fromEntries(present.map(([name, bytes]) => [`${name}.npy`, bytes])));
}

describeShared('data/sparse', "SciPy's files", () => {
  const bytes = (name) => readFileSync(sharedPath(`data/sparse/${name}`));

  test.each(['coo_array', 'coo_matrix', 'csc_matrix', 'csr_array', 'csr_matrix'])(
    '%s times the identity is the dense matrix',
    (name) => {
      const { shape, rows, columns, values } = readSparse(bytes(`${name}.npz`));
      const identity = cast(equal(reshape(arange(shape[1]), [-1, 1]), arange(shape[1])), 'float32');
      const product = gatherReduce(identity, columns, rows, shape[0], { weights: values });
      expectTensor(product, readNpy(bytes('dense.npy')).toArray());
    },
  );
});

test.each([
  ['64-bit indices', {}],
  ['a format in Unicode', { format: npy('<U3', [], text('c\0\0\0s\0\0\0r\0\0\0')) }],
  ['spare room', { data: doubles(5, 6, 7, 0), indices: longs(2, 0, 1, -9) }],
  ['coordinates', { format: word('coo'), row: longs(0, 1, 1), col: longs(2, 0, 1) }],
])('reads %s', (_, changes) => {
  const { shape, rows, columns, values } = readSparse(matrix(changes));
  expect(shape).toEqual([2, 3]);
  expectTensor(rows, [0, 1, 1], 'int32');
  expectTensor(columns, [2, 0, 1], 'int32');
  expectTensor(values, [5, 6, 7], 'float64');
  expectNoLeak(() => readSparse(matrix(changes)));
});

test.each([
  [0, 0],
  [2, 0],
  [0, 2],
])('reads an empty matrix of %d by %d', (height, width) => {
  const indptr = longs(...Array(height + 1).fill(0));
  const read = readSparse(
    matrix({ shape: longs(height, width), data: doubles(), indices: longs(), indptr }),
  );
  expect([read.shape, read.rows.shape, read.values.shape]).toEqual([[height, width], [0], [0]]);
});

test.each([
  ['a plain archive', { format: undefined }, /lacks "format".*use readNpz/],
  ['another format', { format: word('dia') }, /"dia".*tocsr/],
  ['a vector', { shape: longs(3) }, /1 axes/],
  ['a vast shape', { shape: longs(2, 2 ** 31) }, /dimensions run from 0/],
  ['a shape that indptr belies', { shape: longs(2e9, 3) }, /"indptr" has shape \[3\]/],
  ['a column past the end', { indices: longs(2, 0, 3) }, /"indices" holds 3, outside 0 to 2/],
  ['a column that wraps to a valid one', { indices: longs(2, 0, 2 ** 32) }, /holds 4294967296/],
  [
    'a negative row',
    { format: word('coo'), row: longs(0, -1, 1), col: longs(2, 0, 1) },
    /"row" holds -1/,
  ],
  ['fractions for indices', { indices: doubles(2, 0, 1) }, /must hold integers/],
  ['too few indices', { indices: longs(2, 0) }, /must have \[3\]/],
  ['an indptr that falls', { indptr: longs(0, 3, 2) }, /never fall/],
  ['an indptr that starts late', { indptr: longs(1, 1, 3) }, /start at 0/],
  ['an indptr past the data', { indptr: longs(0, 1, 2e9) }, /holds 2000000000/],
  ['complex values', { data: npy('<c8', [0], []) }, /"data": unsupported dtype/],
])('refuses %s', (_, changes, message) => {
  expectError(() => readSparse(matrix(changes)), 'format', /^readSparse: /, message);
});
