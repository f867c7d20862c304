// Direct access to tensors' storage, for code that moves data in bulk, such as the file readers.
import { type DType, dtypeNames } from '../dtypes.js';
import { type Backing, Tensor } from '../tensor.js';
import { writeAttrs } from './attr-memory.js';
import { toIntegers } from './attrs.js';
import { bindings, checked, requireInit } from './wasm.js';

/**
 * A new tensor with uninitialised storage in wasm memory. With a `backing`, which holds the values
 * somewhere else, it gets no storage.
 */
export function allocate(
  op: string,
  dtype: DType,
  shape: readonly number[],
  backing?: Backing,
): Tensor {
  requireInit(op);
  writeAttrs({ shape });
  const handle = bindings._strew_create(dtypeNames.indexOf(dtype), backing ? 0 : 1);
  return Tensor.adopt(checked(op, handle), backing);
}

/**
 * A new tensor whose bytes `fill` writes. `fill` must not call the library, since an allocation
 * could grow the heap and invalidate the view that it is writing to.
 */
export function tensorFromBytes(
  op: string,
  dtype: DType,
  shape: readonly number[],
  fill: (bytes: Uint8Array) => void,
): Tensor {
  const tensor = allocate(op, dtype, toIntegers(op, 'shape', shape));
  try {
    const bytes = tensor.storage(op);
    fill(bytes);
    // Kernels rely on a stored bool being 0 or 1.
    if (dtype === 'bool') for (let i = 0; i < bytes.length; i++) bytes[i] = bytes[i] ? 1 : 0;
    return tensor;
  } catch (error) {
    tensor.dispose();
    throw error;
  }
}

/** Returns `tensor` converted to `dtype`, and frees the original, which must be a temporary. */
export function convertAndFree(op: string, tensor: Tensor, dtype: DType): Tensor {
  try {
    return Tensor.adopt(
      checked(op, bindings._strew_convert(tensor.handle, dtypeNames.indexOf(dtype))),
    );
  } finally {
    tensor.dispose();
  }
}
