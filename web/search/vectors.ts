// Brings a caller's vectors into the heap as float32. Typed arrays come a few rows at a time, since a
// copy of all of them could be four times the size of the index, and the heap never shrinks.
import { dtypeNames, isBigInteger } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { readArgument, store } from '../runtime/convert.js';
import { dtypeOfTypedArray } from '../runtime/flatten.js';
import { allocate } from '../runtime/raw.js';
import { bindings, checked } from '../runtime/wasm.js';
import { showShape } from '../shapes.js';
import { Tensor } from '../tensor.js';

const VALUES_AT_ONCE = 2 ** 17;

export const addressOf = (tensor: Tensor): number => bindings._strew_data(tensor.handle) >>> 0;

/** They use temporary tensors, so make and use them within one scope. */
export interface Vectors {
  shape: readonly number[];
  /** Gives the address of `count` rows, which is good until the next call. */
  load(first: number, count: number): number;
}

function inTensor(tensor: Tensor, width: number): Vectors {
  return { shape: tensor.dims, load: (first) => addressOf(tensor) + 4 * first * width };
}

function staged(
  op: string,
  shape: readonly number[],
  width: number,
  copy: (into: Float32Array, first: number, count: number) => void,
): Vectors {
  let stage: Tensor | undefined;
  return {
    shape,
    load(first, count) {
      // No later part is larger than the first, so only the first load allocates.
      stage ??= allocate(op, 'float32', [count, width]);
      copy(stage.view() as Float32Array, first, count);
      return addressOf(stage);
    },
  };
}

export function readVectors(op: string, name: string, value: unknown, width: number): Vectors {
  const isRow = (row: unknown) =>
    dtypeOfTypedArray(row) === 'float32' && (row as Float32Array).length === width;
  // An empty array is a list of no rows.
  const isList = Array.isArray(value) && (value.length === 0 || isRow(value[0]));
  const rows = isList ? ([...value] as Float32Array[]) : undefined;
  if (rows?.every(isRow)) {
    return staged(op, [rows.length, width], width, (into, first, count) => {
      for (let i = 0; i < count; i++) into.set(rows[first + i], i * width);
    });
  }

  const given = readArgument(op, name, value);
  if (given instanceof Tensor) {
    given.checkReadable(op, name);
    if (given.dtype === 'float32') return inTensor(given, width);
    const converted = bindings._strew_convert(given.handle, dtypeNames.indexOf('float32'));
    return inTensor(Tensor.adopt(checked(op, converted)), width);
  }
  if (dtypeOfTypedArray(given.values) !== given.dtype || isBigInteger(given.dtype)) {
    return inTensor(store(op, name, given, 'float32'), width);
  }
  const values = given.values as Float32Array;
  return staged(op, given.shape, width, (into, first, count) =>
    into.set(values.subarray(first * width, (first + count) * width)),
  );
}

/** Calls `use` with the address of each part of `count` vectors in turn. */
export function forEachPart(
  vectors: Vectors,
  count: number,
  width: number,
  use: (address: number, first: number, count: number) => void,
): void {
  const step = Math.ceil(VALUES_AT_ONCE / width);
  for (let first = 0; first < count; first += step) {
    const taken = Math.min(step, count - first);
    use(vectors.load(first, taken), first, taken);
  }
}

/** Vectors to add are `[count, width]`, or the same values flat. */
export function checkVectorsShape(op: string, { shape }: Vectors, count: number, width: number) {
  if (shape.length === 1 && shape[0] === count * width) return;
  if (shape.length === 2 && shape[0] === count && shape[1] === width) return;
  const wanted = `${count} ids need ${showShape([count, width])}`;
  throw new StrewError('shape', `${op}: vectors has shape ${showShape(shape)}, but ${wanted}`);
}

/** How many queries there are, and whether they were given as one vector rather than a list. */
export function countQueries(op: string, { shape }: Vectors, width: number): [number, boolean] {
  if (shape.length === 1 && shape[0] === width) return [1, true];
  if (shape.length === 2 && shape[1] === width) return [shape[0], false];
  const wanted = `the index needs [${width}] or [q, ${width}]`;
  throw new StrewError('shape', `${op}: queries has shape ${showShape(shape)}, but ${wanted}`);
}
