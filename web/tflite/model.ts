// Parses the parts of TFLite's schema that strew uses. A field's number is its position in its
// table.
import { latin1 } from '../io/bytes.js';
import { quote, TFLITE_MODEL } from '../io/format-errors.js';
import { unreadable } from '../models/damage.js';
import { type Attrs, readOptions, readType } from './builtins.js';
import { damaged } from './failure.js';
import { Source, Table } from './table.js';

/**
 * A value is `scale * (stored - zeroPoint)`. If there are several scales, they run along `axis`.
 */
export interface Quantisation {
  scales: number[];
  zeroPoints: number[];
  axis: number;
}

/** Each `size` neighbours along a matrix's rows share one of the `scales`. */
export interface Blocks {
  scales: TensorInfo;
  size: number;
}

export interface TensorInfo {
  /** The name in the file, which may be empty or repeated until `assignNames` has run. */
  name: string;
  /** A TensorType. */
  type: number;
  shape: number[];
  /** The shape with null for each dynamic size, or undefined if the rank is unknown too. */
  signature: (number | null)[] | undefined;
  /** A view of the file, which is empty unless the tensor is a constant. */
  data: Uint8Array;
  quantisation: Quantisation | undefined;
  blocks?: Blocks | undefined;
  /** Set for a kind of tensor that strew does not support, such as 'sparse'. */
  unsupportedKind: string | undefined;
}

export interface Operator {
  type: string;
  /** An optional input that is left out is undefined. */
  inputs: (TensorInfo | undefined)[];
  outputs: TensorInfo[];
  attrs: Attrs;
}

export type NamedTensors = [name: string, tensor: TensorInfo][];

/** The first subgraph, which is the main one. */
export interface Model {
  source: Source;
  tensors: TensorInfo[];
  operators: Operator[];
  inputs: TensorInfo[];
  outputs: TensorInfo[];
  signature: { inputs: NamedTensors; outputs: NamedTensors };
}

const SCHEMA_VERSION = 3;
/** The tag of BlockwiseQuantization in the union QuantizationDetails. */
const BLOCKWISE = 2;
const NO_DATA = new Uint8Array();

function itemOf<Item>(items: readonly Item[], index: number, kind: string): Item {
  const item = items[index];
  if (item !== undefined) return item;
  throw damaged(`it refers to ${kind} ${index}, but has only ${items.length}`);
}

/**
 * A large model keeps its data after the flatbuffer, at an offset from the start of the file. The
 * offsets 0 and 1 mean that the data is inline.
 */
function readBuffer(buffer: Table, source: Source): Uint8Array {
  const offset = buffer.scalar(1, 'long');
  if (offset === 0 || offset === 1) return buffer.bytes(0);
  return source.view(offset, buffer.scalar(2, 'long'));
}

function readQuantisation(table: Table): Quantisation | undefined {
  const scales = table.numbers(2, 'float');
  if (scales.length === 0) return undefined;
  return { scales, zeroPoints: table.numbers(3, 'long'), axis: table.scalar(6, 'int') };
}

/** The details of a tensor's quantisation, if that is by blocks along rows, with no zero points. */
function plainBlocksOf(tensor: Table): Table | undefined {
  const quantisation = tensor.table(4);
  const details = quantisation?.scalar(4, 'byte') === BLOCKWISE ? quantisation.table(5) : undefined;
  // Writers say that there are no zero points by -1, or by leaving the field out.
  const isPlain = details && details.scalar(1, 'int') <= 0 && !details.numbers(3, 'int').length;
  return isPlain ? details : undefined;
}

function whyUnsupported(tensor: Table, quantisation: Table | undefined): string | undefined {
  if (quantisation?.scalar(4, 'byte') && !plainBlocksOf(tensor))
    return 'quantised in a custom way, or by blocks that have zero points or several axes';
  if (tensor.scalar(5, 'byte')) return 'a variable';
  if (tensor.has(6)) return 'sparse';
  return tensor.scalar(10, 'int') ? 'stored in another file' : undefined;
}

function readTensor(tensor: Table, buffers: readonly Uint8Array[]): TensorInfo {
  const shape = tensor.numbers(0, 'int');
  const open = tensor.numbers(7, 'int');
  const sizes = open.length > 0 ? open : shape;
  const hasRank = sizes.length > 0 || tensor.scalar(8, 'byte') !== 0;
  const buffer = tensor.scalar(2, 'int');
  const quantisation = tensor.table(4);
  return {
    name: tensor.string(3),
    type: tensor.scalar(1, 'byte'),
    shape,
    signature: hasRank ? sizes.map((size) => (size === -1 ? null : size)) : undefined,
    data: buffer === 0 ? NO_DATA : itemOf(buffers, buffer, 'buffer'),
    quantisation: quantisation && readQuantisation(quantisation),
    unsupportedKind: whyUnsupported(tensor, quantisation),
  };
}

function readRoot(source: Source): Model {
  if (latin1(source.bytes.subarray(4, 8)) !== 'TFL3') {
    throw damaged(`it starts with ${quote(latin1(source.bytes.subarray(0, 24)))}`);
  }
  const root = new Table(source, 0);
  const version = root.scalar(0, 'int');
  if (version !== SCHEMA_VERSION)
    throw damaged(`its schema has version ${version}, not ${SCHEMA_VERSION}`);
  const types = root.tables(1).map(readType);
  const buffers = root.tables(4).map((buffer) => readBuffer(buffer, source));
  const [graph] = root.tables(2);
  if (graph === undefined) throw damaged('it has no subgraph');

  const tables = graph.tables(0);
  const tensors = tables.map((tensor) => readTensor(tensor, buffers));
  const tensorAt = (index: number): TensorInfo => itemOf(tensors, index, 'tensor');
  for (const [at, details] of tables.map(plainBlocksOf).entries()) {
    tensorAt(at).blocks = details && {
      scales: tensorAt(details.scalar(0, 'int')),
      size: details.scalar(2, 'int'),
    };
  }
  const readOperator = (operator: Table): Operator => {
    const type = itemOf(types, operator.scalar(0, 'int'), 'operator code');
    return {
      type,
      inputs: operator.numbers(1, 'int').map((at) => (at === -1 ? undefined : tensorAt(at))),
      outputs: operator.numbers(2, 'int').map(tensorAt),
      attrs: readOptions(type, operator),
    };
  };
  const signature = root.tables(7).find((table) => table.scalar(4, 'int') === 0);
  const readNames = (field: number): NamedTensors =>
    signature?.tables(field).map((map) => [map.string(0), tensorAt(map.scalar(1, 'int'))]) ?? [];
  const outputs = graph.numbers(2, 'int').map(tensorAt);
  if (outputs.length === 0) throw damaged('its graph has no outputs');
  return {
    source,
    tensors,
    operators: graph.tables(3).map(readOperator),
    inputs: graph.numbers(1, 'int').map(tensorAt),
    outputs,
    signature: { inputs: readNames(0), outputs: readNames(1) },
  };
}

/** The result has views of `bytes`, not copies. */
export function readModel(bytes: Uint8Array): Model {
  try {
    return readRoot(new Source(bytes));
  } catch (cause) {
    throw unreadable(damaged, bytes, TFLITE_MODEL, cause);
  }
}
