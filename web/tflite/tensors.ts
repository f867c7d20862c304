// Converts TFLite's tensors and data types to strew's.
import { tensor } from '../create.js';
import { bytesPerElement, type DType } from '../dtypes.js';
import { tfliteDTypes } from '../generated/boundary.js';
import { formatError } from '../io/format-errors.js';
import { countElements } from '../io/stored-shape.js';
import { tensorFromBytes } from '../runtime/raw.js';
import { showShape } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import { damaged, op } from './failure.js';
import type { TensorInfo } from './model.js';
import type { Source } from './table.js';

const INT4 = 17;

export function unsupported({ name }: TensorInfo, what: string): Error {
  return formatError(op, `'${name}' ${what}, which strew does not support`);
}

/**
 * The dtype in which a tensor's elements are stored. It fails for a tensor that is not supported.
 */
export function dtypeOf(info: TensorInfo): DType {
  if (info.unsupportedKind) throw unsupported(info, `is ${info.unsupportedKind}`);
  const dtype = info.type === INT4 ? 'int8' : tfliteDTypes[info.type];
  if (dtype !== undefined) return dtype;
  throw unsupported(info, info.type === 5 ? 'holds strings' : `has TFLite data type ${info.type}`);
}

/** Only integers count, because converters leave meaningless scales on some float tensors. */
export function isQuantised(info: TensorInfo): boolean {
  return info.quantisation !== undefined && dtypeOf(info).includes('int');
}

/** An input's shape, with null for a dynamic size. It fails for a shape that is too large. */
export function shapeOf({ name, signature }: TensorInfo): (number | null)[] | undefined {
  countElements(`${op}: '${name}'`, signature?.map((size) => size ?? 1) ?? []);
  return signature;
}

/** The attributes of the DEQUANTIZE that gives a quantised tensor's values. */
export function dequantisation(info: TensorInfo): { scale: Tensor; zero_point?: Tensor } {
  const { scales = [], zeroPoints = [], axis = 0 } = info.quantisation ?? {};
  const isPerAxis = scales.length > 1;
  if (
    (isPerAxis && info.shape[axis] !== scales.length) ||
    ![0, 1, scales.length].includes(zeroPoints.length)
  ) {
    throw damaged(`the quantisation of '${info.name}' does not fit its shape`);
  }
  const alongAxis = (values: number[]): Tensor => {
    const shape = values.length > 1 ? info.shape.map((size, at) => (at === axis ? size : 1)) : [];
    return tensor(Float32Array.from(values), { shape });
  };
  const scale = alongAxis(scales);
  return zeroPoints.some(Boolean) ? { scale, zero_point: alongAxis(zeroPoints) } : { scale };
}

/** Widens signed 4-bit values to int8. Each byte holds two, the first in its low half. */
function unpackInt4(packed: Uint8Array, storage: Uint8Array): void {
  for (let at = 0; at < storage.length; at++) {
    storage[at] = ((packed[at >> 1] as number) << (at % 2 === 0 ? 28 : 24)) >> 28;
  }
}

/** Creates a file's constants. Tensors that share a buffer in the file share their storage. */
export class Constants {
  readonly #source: Source;
  readonly #made = new Map<string, Tensor>();

  constructor(source: Source) {
    this.#source = source;
  }

  /** The elements of `info`. If they are shared, the result may have the other tensor's shape. */
  elementsOf(info: TensorInfo): Tensor {
    const { name, type, shape, data } = info;
    const dtype = dtypeOf(info);
    const count = countElements(`${op}: '${name}'`, shape);
    if (data.length !== (type === INT4 ? Math.ceil(count / 2) : count * bytesPerElement(dtype))) {
      throw damaged(`the data of '${name}' does not fit ${dtype} of shape ${showShape(shape)}`);
    }
    const key = [data.byteOffset, type, count].join();
    let elements = this.#made.get(key);
    if (elements === undefined) {
      this.#source.spend(data.length);
      elements = tensorFromBytes(op, dtype, shape, (storage) =>
        type === INT4 ? unpackInt4(data, storage) : storage.set(data),
      );
      this.#made.set(key, elements);
    }
    return elements;
  }
}
