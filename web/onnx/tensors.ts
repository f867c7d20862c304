// Converts ONNX's tensors and data types to strew's.
import { bytesPerElement, type DType, storageClasses } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { onnxDTypes } from '../generated/boundary.js';
import { formatError } from '../io/format-errors.js';
import { packedLength } from '../models/packed.js';
import { tensorFromBytes } from '../runtime/raw.js';
import { maxRank } from '../runtime/wasm.js';
import { showShape, sizeOf } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import type { ExternalFiles } from './external.js';
import { damaged, op } from './failure.js';
import { type TensorProto, visitElements } from './model.js';

const FLOAT8 = '8-bit floats';

/** What a tensor holds, for the data types that have no dtype. */
const otherTypes: Readonly<Record<number, string>> = {
  8: 'strings',
  14: 'complex numbers',
  15: 'complex numbers',
  16: 'bfloat16',
  17: FLOAT8,
  18: FLOAT8,
  19: FLOAT8,
  20: FLOAT8,
  21: '4-bit codes but is not a constant',
  22: '4-bit codes but is not a constant',
  23: '4-bit floats',
  24: FLOAT8,
  25: '2-bit codes',
  26: '2-bit codes',
};

/** UINT4 and INT4, with the dtypes that their codes widen to. */
const packedTypes: Readonly<Record<number, DType>> = { 21: 'uint8', 22: 'int8' };

export const isPacked = ({ dataType }: TensorProto): boolean => dataType in packedTypes;

export function dtypeOf(name: string, dataType: number): DType {
  const dtype = onnxDTypes[dataType];
  if (dtype !== undefined) return dtype;
  const other = otherTypes[dataType];
  const held = other ? `holds ${other}` : `has ONNX data type ${dataType}`;
  const kind = dataType === 0 ? 'is not a tensor' : held;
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

/** The elements of `proto`. If they have 4 bits, the result is a vector of their packed bytes. */
export function toStored(proto: TensorProto, files: ExternalFiles): Tensor {
  const { name, dataType, dims, byteCount, integerCount, isExternal } = proto;
  const dtype = packedTypes[dataType] ?? dtypeOf(name, dataType);
  const shape = dims.map(Number);
  if (shape.length > maxRank) {
    throw new StrewError(
      'shape',
      `${op}: '${name}' has rank ${shape.length}, but ${maxRank} is the most`,
    );
  }
  const width = bytesPerElement(dtype);
  const length = isPacked(proto) ? packedLength(sizeOf(shape)) : sizeOf(shape);
  const stored = isExternal ? files.bytesOf(proto, length * width) : undefined;
  const byteLength = (stored?.length ?? 0) + byteCount + integerCount * width;
  const isMixedUp =
    integerCount > 0 && (byteCount > 0 || dtype === 'float32' || dtype === 'float64');
  if (isMixedUp || shape.some((size) => size < 0) || byteLength !== length * width) {
    throw damaged(`the data of '${name}' does not fit ${dtype} of shape ${showShape(shape)}`);
  }
  return tensorFromBytes(op, dtype, isPacked(proto) ? [length] : shape, (storage) =>
    stored ? storage.set(stored) : storeElements(proto, dtype, storage),
  );
}

/** The elements of `proto`, which must not have 4 bits. */
export function toTensor(proto: TensorProto, files: ExternalFiles): Tensor {
  dtypeOf(proto.name, proto.dataType);
  return toStored(proto, files);
}
