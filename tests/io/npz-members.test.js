// Members of an .npz archive that are no numeric arrays.
import { init, keep, memory, scope } from 'strew';
import { readNpy, readNpz } from 'strew/io';
import { expectError, expectTensor } from '../support/expect.js';
import { describeShared, readShared } from '../support/shared.js';
import { FIELDS, npy, npyWithHeader, text, withField, zip } from './files.js';

beforeAll(() => init());

const PAIR = npy('|u1', [2], [7, 8]);
const WORDS = npy('|S3', [], text('csr'));
const withFields = (count, version) => {
  const fields = Array.from({ length: count }, (_, i) => `('f${i}', '<i4', (2,))`);
  return npyWithHeader(
    `{'descr': [${fields}], 'fortran_order': False, 'shape': (0,)}`,
    [],
    version,
  );
};

describe.each([
  ['words.npy', npy('<U1', [1], [97, 0, 0, 0]), /strings/],
  ['format.npy', WORDS, /byte strings/],
  ['objects.npy', npy('|O', [9], text('a pickle')), /pickled/],
  ['waves.npy', npy('<c8', [1], Buffer.alloc(8)), /complex/],
  ['days.npy', npy('<M8[D]', [1], Buffer.alloc(8)), /dates/],
  ['records.npy', withFields(2), /structured/],
  ['wide records.npy', withFields(5000, 2), /header claims/],
  ['deep.npy', npy('|u1', Array(9).fill(1), [0]), /9 axes/],
  ['notes.txt', text('hello'), /not an .npy file/],
  ['blank', text(''), /it is empty/],
  ['__MACOSX/._x.npy', Buffer.of(0, 5, 22, 7), /not an .npy file/],
  ['__proto__', text('hello'), /not an .npy file/],
])('the member %s', (file, bytes, message) => {
  const name = file.replace(/\.npy$/, '');

  test.each([0, 6])('throws only when it is asked for, at level %i', (level) => {
    const archive = zip({ [`${name}.npy`]: bytes, 'x.npy': PAIR, [`a/${file}`]: bytes }, level);
    const arrays = readNpz(archive);
    expect(Object.keys({ ...arrays })).toEqual(['x']);
    expectTensor(arrays.x, [7, 8]);
    for (const key of [name, `a/${name}`]) {
      expect(Object.hasOwn(arrays, key)).toBe(true);
      expectError(() => arrays[key], 'format', `readNpz: "${key}": `, message);
      expectError(() => readNpz(archive, { names: ['x', key] }), 'format', message);
    }
  });
});

test('a member that is not named .npy may be packed in any way', () => {
  const archive = zip({ 'notes.txt': text('hello'), 'x.npy': PAIR });
  const arrays = readNpz(withField(archive, FIELDS.method, 12, 2));
  expectTensor(arrays.x, [7, 8]);
  expectError(() => arrays['notes.txt'], 'format', /method 12/);
});

test('a numeric array that damage has disguised is refused at once', () => {
  for (const [sound, damaged] of [
    ['|u1', '|S1'],
    ['NUMPY', 'LUMPY'],
  ]) {
    const archive = zip({ 'x.npy': PAIR }, 0);
    archive.write(damaged, archive.indexOf(sound));
    expectError(() => readNpz(archive), 'format', /"x": .*checksum/);
  }
});

test.each(['format', 'then', 'life', 'toJSON'])(
  'a member named %s passes through scope, await and JSON',
  async (name) => {
    const archive = zip({ 'x.npy': PAIR, 'y.npy': PAIR, [`${name}.npy`]: WORDS });
    const arrays = await scope(() => readNpz(archive));
    const before = memory().tensors;
    const [nested] = scope(() => [readNpz(archive)]);
    let kept;
    scope(() => {
      kept = keep(readNpz(archive).x);
    });
    expect(memory().tensors).toBe(before + 3);
    expect(JSON.stringify(arrays, (key, value) => (key ? 0 : value))).toBe('{"x":0,"y":0}');
    for (const x of [arrays.x, arrays.y, nested.x, nested.y, kept]) expectTensor(x, [7, 8]);
  },
);

describeShared('data/sparse', "files of SciPy's save_npz", () => {
  /** The row, or for CSC the column, of each value. */
  const expanded = (indptr) => {
    const starts = indptr.toArray();
    return starts.slice(1).flatMap((end, i) => Array(end - starts[i]).fill(i));
  };
  const PLACES = {
    csr: ({ indptr, indices }) => [expanded(indptr), indices.toArray()],
    csc: ({ indptr, indices }) => [indices.toArray(), expanded(indptr)],
    coo: ({ coords, row, col }) => coords?.toArray() ?? [row.toArray(), col.toArray()],
  };

  test.each(['csr_matrix', 'csr_array', 'csc_matrix', 'coo_matrix', 'coo_array'])('%s', (name) => {
    const arrays = readNpz(readShared('data/sparse', `${name}.npz`));
    const [height, width] = arrays.shape.toArray().map(Number);
    const dense = Array.from({ length: height }, () => Array(width).fill(0));
    const [rows, columns] = PLACES[name.slice(0, 3)](arrays);
    for (const [i, value] of arrays.data.data().entries()) dense[rows[i]][columns[i]] += value;
    expectTensor(readNpy(readShared('data/sparse/dense.npy')), dense);
    expectError(() => arrays.format, 'format', /"format": unsupported dtype/);
  });
});
