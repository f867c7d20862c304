// Tensors to and from bare storage, for the parts of the library that move data in bulk.
import { type DType, dtypeNames } from '../dtypes.js';
import { Tensor } from '../tensor.js';
import { toIntegers, writeAttrs } from './attrs.js';
import type { Backing } from './backend.js';
import { badArgument } from './options.js';
import { bindings, failure, outputHandle, requireInit } from './wasm.js';

/** An uninitialised wasm tensor or, with a `backing`, one whose values are elsewhere. */
export function allocate(
  op: string,
  dtype: DType,
  shape: readonly number[],
  backing?: Backing,
): Tensor {
  requireInit(op);
  writeAttrs({ shape });
  const status = bindings.create(dtypeNames.indexOf(dtype), backing === undefined);
  if (status !== 0) throw failure(status, op);
  return Tensor.adopt(outputHandle(), backing);
}

/** A view of a wasm tensor's little-endian storage, valid until the next call that allocates. */
export function tensorBytes(op: string, tensor: Tensor): Uint8Array {
  if (!(tensor instanceof Tensor)) throw badArgument(op, 'the value', tensor, 'a tensor');
  tensor.check(op);
  if (tensor.backing !== undefined) throw tensor.backing.backend.unreadable(op);
  const { buffer, byteOffset, byteLength } = tensor.view();
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** A tensor whose storage `fill` writes. `fill` must not call the library. */
export function tensorFromBytes(
  op: string,
  dtype: DType,
  shape: readonly number[],
  fill: (bytes: Uint8Array) => void,
): Tensor {
  const tensor = allocate(op, dtype, toIntegers(op, 'shape', shape));
  try {
    const bytes = tensorBytes(op, tensor);
    fill(bytes);
    if (dtype === 'bool') for (let i = 0; i < bytes.length; i++) bytes[i] = bytes[i] ? 1 : 0;
    return tensor;
  } catch (error) {
    tensor.dispose();
    throw error;
  }
}

/** Converts a wasm tensor that nobody else has seen, and frees it. */
export function convertAndFree(op: string, tensor: Tensor, dtype: DType): Tensor {
  const status = bindings.convert(tensor.handle, dtypeNames.indexOf(dtype));
  tensor.dispose();
  if (status !== 0) throw failure(status, op);
  return Tensor.adopt(outputHandle());
}
