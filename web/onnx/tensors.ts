// ONNX's tensors and data types as strew's.
import { bytesPerElement, type DType, storageClasses } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { tensorFromBytes } from '../runtime/raw.js';
import { maxRank } from '../runtime/wasm.js';
import { showShape, sizeOf } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import type { ExternalFiles } from './external.js';
import { damaged, op } from './failure.js';
import { type TensorProto, visitElements } from './model.js';

/** By TensorProto.DataType. */
const dtypes: Readonly<Record<number, DType>> = {
  1: 'float32',
  2: 'uint8',
  3: 'int8',
  4: 'uint16',
  5: 'int16',
  6: 'int32',
  7: 'int64',
  9: 'bool',
  10: 'float16',
  11: 'float64',
  12: 'uint32',
  13: 'uint64',
};

export function dtypeOf(name: string, dataType: number): DType {
  const dtype = dtypes[dataType];
  if (dtype !== undefined) return dtype;
  const kind = dataType === 0 ? 'is not a tensor' : `has ONNX data type ${dataType}`;
  throw new StrewError('format', `${op}: '${name}' ${kind}, which strew does not support`);
}

/** Typed fields hold the narrow types, and the bits of float16, widened to an integer each. */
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
  const given = (stored?.length ?? 0) + byteCount + integerCount * width;
  const isMixedUp =
    integerCount > 0 && (byteCount > 0 || dtype === 'float32' || dtype === 'float64');
  if (isMixedUp || shape.some((size) => size < 0) || given !== sizeOf(shape) * width) {
    throw damaged(`the data of '${name}' does not fit ${dtype} of shape ${showShape(shape)}`);
  }
  return tensorFromBytes(op, dtype, shape, (storage) =>
    stored ? storage.set(stored) : storeElements(proto, dtype, storage),
  );
}
