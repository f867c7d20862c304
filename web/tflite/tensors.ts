// Converts TFLite's tensors and data types to strew's.
import { tensor } from '../create.js';
import { bytesPerElement, type DType } from '../dtypes.js';
import { tfliteDTypes } from '../generated/boundary.js';
import type { Graph } from '../graph/graph.js';
import { formatError } from '../io/format-errors.js';
import { countElements } from '../io/stored-shape.js';
import { addPackedConstant, packedLength } from '../models/packed.js';
import { tensorFromBytes } from '../runtime/raw.js';
import { showShape } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import { damaged, op } from './failure.js';
import type { Blocks, TensorInfo } from './model.js';
import type { Source } from './table.js';

const INT4 = 17;

/** What a tensor holds, for the TensorTypes that strew lacks. */
const OTHER_TYPES: Readonly<Record<number, string>> = {
  5: 'strings',
  8: 'complex numbers',
  11: 'complex numbers',
  13: 'a resource, such as a hash table',
  14: 'a variant, such as a list of tensors',
  18: 'bfloat16',
  19: '2-bit codes',
};

const misfit = ({ name }: TensorInfo): Error =>
  damaged(`the quantisation of '${name}' does not fit its shape`);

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
  const other = OTHER_TYPES[info.type];
  throw unsupported(info, other ? `holds ${other}` : `has TFLite data type ${info.type}`);
}

/** The name of a tensor's type, which is its dtype unless it is int4. */
export function typeNameOf(info: TensorInfo): string {
  const dtype = dtypeOf(info);
  return info.type === INT4 ? 'int4' : dtype;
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
    throw misfit(info);
  }
  const alongAxis = (values: number[]): Tensor => {
    const shape = values.length > 1 ? info.shape.map((size, at) => (at === axis ? size : 1)) : [];
    return tensor(Float32Array.from(values), { shape });
  };
  const scale = alongAxis(scales);
  return zeroPoints.some(Boolean) ? { scale, zero_point: alongAxis(zeroPoints) } : { scale };
}

/** Adds a file's constants to a graph. Tensors that share a buffer in the file share their storage. */
export class Constants {
  readonly #source: Source;
  readonly #graph: Graph;
  readonly #made = new Map<string, Tensor>();

  constructor(source: Source, graph: Graph) {
    this.#source = source;
    this.#graph = graph;
  }

  /** With `isSigned`, uint8 codes are declared as int8, so that no op need convert the table. */
  add(info: TensorInfo, isSigned: boolean): void {
    const { name, type, shape } = info;
    const dtype = dtypeOf(info);
    const elements = this.#elementsOf(info, isSigned && dtype === 'uint8' ? 'int8' : dtype);
    if (type === INT4) addPackedConstant(op, this.#graph, name, elements, shape);
    else this.#graph.constant(name, elements, { shape });
  }

  /** Adds the scales of a matrix that is quantised by blocks, as a matrix called `name`. */
  addBlockScales(name: string, info: TensorInfo, { scales, size }: Blocks): void {
    const [rows = 0, width = 0] = info.shape;
    if (info.shape.length !== 2 || size <= 0 || size % 2 === 1 || width % size !== 0)
      throw unsupported(info, `has blocks of ${size} in shape ${showShape(info.shape)}`);
    if (dtypeOf(scales) !== 'float16')
      throw unsupported(info, `has ${dtypeOf(scales)} scales for its blocks`);
    const elements = this.#elementsOf(scales, 'float16');
    if (elements.size !== (rows * width) / size) throw misfit(info);
    this.#graph.constant(name, elements, { shape: [rows, width / size] });
  }

  /** The elements of `info`, as a vector. 4-bit ones stay packed. */
  #elementsOf({ name, type, shape, data }: TensorInfo, dtype: DType): Tensor {
    const count = countElements(`${op}: '${name}'`, shape);
    const length = type === INT4 ? packedLength(count) : count;
    if (data.length !== length * bytesPerElement(dtype)) {
      throw damaged(`the data of '${name}' does not fit ${dtype} of shape ${showShape(shape)}`);
    }
    const key = [data.byteOffset, dtype, length].join();
    let elements = this.#made.get(key);
    if (elements === undefined) {
      this.#source.spend(data.length);
      elements = tensorFromBytes(op, dtype, [length], (storage) => storage.set(data));
      this.#made.set(key, elements);
    }
    return elements;
  }
}
