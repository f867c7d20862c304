// Converts ONNX's tensors and data types to strew's.
import { bytesPerElement, type DType, storageClasses } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { onnxDTypes } from '../generated/boundary.js';
import { formatError } from '../io/format-errors.js';
import { tensorFromBytes } from '../runtime/raw.js';
import { maxRank } from '../runtime/wasm.js';
import { showShape, sizeOf } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import type { ExternalFiles } from './external.js';
import { damaged, op } from './failure.js';
import { type TensorProto, visitElements } from './model.js';

export function dtypeOf(name: string, dataType: number): DType {
  const dtype = onnxDTypes[dataType];
  if (dtype !== undefined) return dtype;
  const kind = dataType === 0 ? 'is not a tensor' : `has ONNX data type ${dataType}`;
  throw formatError(op, `'${name}' ${kind}, which strew does not support`);
}

/**
 * Copies the elements of `proto` into `storage`. They are stored either as raw bytes, or as one
 * integer each. The second form also serves the narrow types, and holds the bits of a float16.
 */
function storeElements(proto: TensorProto, dtype: DType, storage: Uint8Array): void {
  const view: { [at: number]: number | bigint } = new storageClasses[dtype](
    storage.buffer,
    storage.byteOffset,
    proto.integerCount,
  );
  const convert = bytesPerElement(dtype) === 8 ? BigInt : Number;
  let [nextByte, nextElement] = [0, 0];
  visitElements(proto, {
    bytes(piece) {
      storage.set(piece, nextByte);
      nextByte += piece.length;
    },
    integer(value) {
      view[nextElement++] = convert(value);
    },
  });
}

export function toTensor(proto: TensorProto, files: ExternalFiles): Tensor {
  const { name, dataType, dims, byteCount, integerCount, isExternal } = proto;
  const dtype = dtypeOf(name, dataType);
  const shape = dims.map(Number);
  if (shape.length > maxRank) {
    throw new StrewError(
      'shape',
      `${op}: '${name}' has rank ${shape.length}, but ${maxRank} is the most`,
    );
  }
  const width = bytesPerElement(dtype);
  const stored = isExternal ? files.bytesOf(proto, sizeOf(shape) * width) : undefined;
  const byteLength = (stored?.length ?? 0) + byteCount + integerCount * width;
  const isMixedUp =
    integerCount > 0 && (byteCount > 0 || dtype === 'float32' || dtype === 'float64');
  if (isMixedUp || shape.some((size) => size < 0) || byteLength !== sizeOf(shape) * width) {
    throw damaged(`the data of '${name}' does not fit ${dtype} of shape ${showShape(shape)}`);
  }
  return tensorFromBytes(op, dtype, shape, (storage) =>
    stored ? storage.set(stored) : storeElements(proto, dtype, storage),
  );
}
