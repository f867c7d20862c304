// The public functions that create tensors.
import { bytesPerElement, type DType, type Scalar } from './dtypes.js';
import { StrewError } from './errors.js';
import type { DTypeOf, NamedOr } from './known-dtypes.js';
import { cast } from './ops/cast.js';
import { withShape } from './ops/reshape.js';
import type { ShapeLike, TensorLike } from './ops/types.js';
import { toIntegers } from './runtime/attrs.js';
import { viewBytes } from './runtime/bytes.js';
import { readArgument, store, storeArgument } from './runtime/convert.js';
import { dispatch } from './runtime/dispatch.js';
import { flatten } from './runtime/flatten.js';
import { scope } from './runtime/lifetime.js';
import { badArgument, checkDType, checkOptions } from './runtime/options.js';
import { allocate, tensorFromBytes } from './runtime/raw.js';
import { ops } from './runtime/schema.js';
import { requireInit } from './runtime/wasm.js';
import { showShape, sizeOf } from './shapes.js';
import { Tensor, type TensorOf } from './tensor.js';

/** Options of `zeros`, `full` and `arange`. */
export interface DTypeOptions<Named extends DType = DType> {
  dtype?: Named | undefined;
}

/** Options of `tensor`. */
export interface TensorOptions<Named extends DType = DType> extends DTypeOptions<Named> {
  /** The shape to give the elements, in row-major order. */
  shape?: ShapeLike | undefined;
}

/** Options of `fromBytes`. */
export interface BytesOptions<Named extends DType = DType> extends TensorOptions<Named> {
  dtype: Named;
}

function dtypeOption(
  op: string,
  options: DTypeOptions | undefined,
  names: string[],
): DType | undefined {
  requireInit(op);
  checkOptions(op, options, names);
  const dtype = options?.dtype;
  return dtype === undefined ? undefined : checkDType(op, dtype);
}

/** Reads the option `shape`, and checks that it has `count` elements. */
function shapeFor(op: string, count: number, requested: ShapeLike): number[] {
  const shape = toIntegers(op, 'shape', requested);
  if (shape.some((size) => size < 0) || sizeOf(shape) !== count) {
    const message = `${op}: shape ${showShape(shape)} does not fit the ${count} elements given`;
    throw new StrewError('shape', message);
  }
  return shape;
}

/**
 * Copies a number, bigint, boolean, nested array or typed array into a new tensor. A typed array
 * keeps its type, and bigints give `int64`. Plain numbers give `float32`, or `float64` if that is
 * needed for the last digits of a large one, such as an id or a time.
 */
export function tensor<Data extends TensorLike, Named extends DType = never>(
  data: Data,
  options?: TensorOptions<Named>,
): TensorOf<NamedOr<Named, DTypeOf<Data>>> {
  const dtype = dtypeOption('tensor', options, ['shape', 'dtype']);
  const requested = options?.shape;
  const flat = readArgument('tensor', 'data', data);
  if (flat instanceof Tensor) {
    flat.check('tensor', 'data');
    const shape = requested === undefined ? flat.dims : shapeFor('tensor', flat.size, requested);
    return scope(() => withShape(cast(flat, dtype ?? flat.dtype), shape));
  }
  if (requested !== undefined) flat.shape = shapeFor('tensor', flat.values.length, requested);
  return store('tensor', 'data', flat, dtype ?? flat.dtype);
}

/** Copies little-endian storage, at any alignment, into a new tensor. Without a `shape` it is flat. */
export function fromBytes<Named extends DType>(
  bytes: ArrayBufferLike | ArrayBufferView,
  options: BytesOptions<Named>,
): TensorOf<NoInfer<Named>> {
  const op = 'fromBytes';
  const dtype = checkDType(op, dtypeOption(op, options, ['shape', 'dtype']));
  const requested =
    options.shape === undefined ? undefined : toIntegers(op, 'shape', options.shape);
  // The view is made last, because a getter among the options could have detached the buffer.
  const view = viewBytes(op, bytes);
  const count = view.length / bytesPerElement(dtype);
  if (count % 1 !== 0) {
    throw new StrewError('shape', `${op}: ${view.length} bytes are no whole number of ${dtype}`);
  }
  return tensorFromBytes(op, dtype, shapeFor(op, count, requested ?? [count]), (to) =>
    to.set(view),
  );
}

function filled(op: string, size: ShapeLike, value: Scalar, options?: DTypeOptions): Tensor {
  const dtype = dtypeOption(op, options, ['dtype']);
  const shape = toIntegers(op, 'shape', size);
  if (typeof value === 'object')
    throw badArgument(op, 'value', value, 'a number, bigint or boolean');
  const flat = flatten(op, 'value', value);
  const element = storeArgument(op, 'value', { ...flat, dtype: dtype ?? flat.dtype }, 'data');
  try {
    return dispatch(ops.broadcastTo, [element], { shape }, op)[0] as Tensor;
  } finally {
    element.dispose();
  }
}

/** A tensor of zeros, `float32` by default. */
export function zeros<Named extends DType = never>(
  shape: ShapeLike,
  options?: DTypeOptions<Named>,
): TensorOf<NamedOr<Named, 'float32'>> {
  return filled('zeros', shape, 0, options);
}

/** A tensor with `value` in every element. The default dtype is the one `tensor(value)` has. */
export function full<Value extends Scalar, Named extends DType = never>(
  shape: ShapeLike,
  value: Value,
  options?: DTypeOptions<Named>,
): TensorOf<NamedOr<Named, DTypeOf<Value>>> {
  return filled('full', shape, value, options);
}

/** The numbers from 0 to `n - 1`, `int32` by default. */
export function arange<Named extends DType = never>(
  n: number,
  options?: DTypeOptions<Named>,
): TensorOf<NamedOr<Named, 'int32'>> {
  const dtype = dtypeOption('arange', options, ['dtype']) ?? 'int32';
  if (!Number.isInteger(n) || n < 0) throw badArgument('arange', 'n', n, 'an integer from 0 up');
  // Storing the largest value checks that the dtype can hold it.
  if (n > 0) store('arange', 'the last value', flatten('arange', 'n', n - 1), dtype).dispose();
  const shape = toIntegers('arange', 'n', [n]);
  return scope(() => {
    const range = dispatch(ops.positions, [allocate('arange', 'bool', [])], { shape }, 'arange');
    return dispatch(ops.cast, range, { dtype }, 'arange')[0] as Tensor;
  });
}
