// Reads SciPy's sparse matrices. Such a file is an .npz archive whose members give the format, the
// shape, the values and their positions. Every format is converted to a list of coordinates.
import { arange } from '../create.js';
import { isInteger } from '../dtypes.js';
import { sub } from '../ops/arithmetic.js';
import { cast } from '../ops/cast.js';
import { max, min } from '../ops/reductions.js';
import { repeat } from '../ops/repeat.js';
import { slice } from '../ops/slice.js';
import { scope } from '../runtime/lifetime.js';
import { showShape } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import { type FileBytes, viewBytes } from './bytes.js';
import { formatError, quote } from './format-errors.js';
import { NPY_HEAD_BYTES, readNpyWord } from './npy-header.js';
import { listMembers, readMembers } from './npz.js';
import { countElements } from './stored-shape.js';
import type { ZipEntry } from './zip-directory.js';
import { peekEntry } from './zip-entry.js';

const OP = 'readSparse';

/** The stored entries of a matrix, in the file's order. Duplicates stand for their sum. */
export interface SparseMatrix {
  shape: [rows: number, columns: number];
  /** The row of each entry, as int32. */
  rows: Tensor;
  /** The column of each entry, as int32. */
  columns: Tensor;
  /** The value of each entry, in the file's dtype. */
  values: Tensor;
}

type Members = ReadonlyMap<string, ZipEntry>;

function memberNamed(members: Members, name: string): ZipEntry {
  const entry = members.get(name);
  if (entry) return entry;
  throw formatError(
    OP,
    `this is not a matrix from scipy.sparse.save_npz: it lacks ${quote(name)}; ` +
      'for other .npz files, use readNpz',
  );
}

function readVector(members: Members, name: string, length?: number): Tensor {
  const vector = readMembers(OP, [[name, memberNamed(members, name)]], true)[name];
  if (vector.shape.length === 1 && vector.size === (length ?? vector.size)) return vector;
  throw formatError(
    OP,
    `${quote(name)} has shape ${showShape(vector.shape)}, but must have [${length ?? 'n'}]`,
  );
}

function checkIsInteger(name: string, { dtype }: Tensor): void {
  if (!isInteger(dtype))
    throw formatError(OP, `${quote(name)} is ${dtype}, but must hold integers`);
}

/** Checks that all `positions` lie from 0 to `last`, and converts them to int32. */
function toPositions(name: string, positions: Tensor, last: number): Tensor {
  checkIsInteger(name, positions);
  for (const extreme of positions.size > 0 ? [min, max] : []) {
    const value = extreme(positions).item();
    if (Number(value) >= 0 && Number(value) <= last) continue;
    throw formatError(OP, `${quote(name)} holds ${value}, outside 0 to ${last}`);
  }
  return cast(positions, 'int32');
}

function readShape(members: Members): [number, number] {
  const stored = readVector(members, 'shape');
  checkIsInteger('shape', stored);
  if (stored.size !== 2) {
    throw formatError(OP, `the array has ${stored.size} axes, but only matrices are read`);
  }
  const [rows, columns] = [...stored.data()].map((size) => countElements(OP, [Number(size)]));
  return [rows, columns];
}

/**
 * Reads CSR or CSC data. A line is a row in CSR and a column in CSC; there are `lines` of them,
 * each of `length` cells. Gives each entry's line, its position in the line, and its value.
 */
function readCompressed(members: Members, lines: number, length: number): Tensor[] {
  const values = readVector(members, 'data');
  const starts = toPositions('indptr', readVector(members, 'indptr', lines + 1), values.size);
  const counts = sub(slice(starts, [1]), slice(starts, [0], [-1]));
  if (slice(starts, [0], [1]).item() !== 0 || (lines > 0 && Number(min(counts).item()) < 0)) {
    throw formatError(OP, '"indptr" must start at 0, and never fall');
  }
  // SciPy allows spare room after the last entry.
  const end = Number(slice(starts, [-1]).item());
  const indices = slice(readVector(members, 'indices', values.size), [0], [end]);
  return [
    repeat(arange(lines), counts),
    toPositions('indices', indices, length - 1),
    slice(values, [0], [end]),
  ];
}

/**
 * Reads a CSR, CSC or COO matrix that `scipy.sparse.save_npz` wrote. Its product with `x` is
 * `gatherReduce(x, columns, rows, shape[0], { weights: values })`.
 *
 * @throws A `format` error if the file is damaged, or an entry lies outside the matrix. No tensor is
 * left behind.
 */
export function readSparse(bytes: FileBytes): SparseMatrix {
  const members = listMembers(OP, viewBytes(OP, bytes));
  const where = `${OP}: "format"`;
  const format = readNpyWord(
    where,
    peekEntry(where, memberNamed(members, 'format'), NPY_HEAD_BYTES),
  );
  if (!['csr', 'csc', 'coo'].includes(format)) {
    throw formatError(OP, `the format is ${quote(format)}; save the matrix's .tocsr() instead`);
  }
  return scope(() => {
    const shape = readShape(members);
    if (format === 'csr') {
      const [rows, columns, values] = readCompressed(members, shape[0], shape[1]);
      return { shape, rows, columns, values };
    }
    if (format === 'csc') {
      const [columns, rows, values] = readCompressed(members, shape[1], shape[0]);
      return { shape, rows, columns, values };
    }
    const values = readVector(members, 'data');
    const [rows, columns] = ['row', 'col'].map((name, axis) =>
      toPositions(name, readVector(members, name, values.size), shape[axis] - 1),
    );
    return { shape, rows, columns, values };
  });
}
