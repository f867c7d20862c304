// The parts of onnx.proto that strew uses, by their field numbers.
import { ONNX_MODEL } from '../io/format-errors.js';
import { unreadable } from '../models/damage.js';
import { damaged, Field, type Readers } from './wire.js';

type Integer = number | bigint;

export interface TensorProto {
  name: string;
  dataType: number;
  dims: Integer[];
  /** How much the elements come to, in each form of {@link ElementVisitor}. */
  byteCount: number;
  integerCount: number;
  /** The message, which {@link visitElements} reads again so that no list of elements is held. */
  source: Uint8Array;
  isExternal: boolean;
}

export interface ElementVisitor {
  /** A piece of little-endian storage: `raw_data`, `float_data` or `double_data`. */
  bytes(piece: Uint8Array): void;
  /** One of `int32_data`, `int64_data` or `uint64_data`. */
  integer(value: Integer): void;
}

export interface ValueInfo {
  name: string;
  /** 0 for a value that is not a tensor. */
  dataType: number;
  /** A symbolic or absent size is null. */
  shape?: (number | null)[];
}

/** An attribute of a kind that no bridge takes, such as a subgraph, is a text that says so. */
export type AttrValue = Integer | string | Integer[] | string[] | { tensor: TensorProto };

export interface NodeProto {
  name: string;
  type: string;
  domain: string;
  inputs: string[];
  outputs: string[];
  attrs: Map<string, AttrValue>;
}

export interface Model {
  /** The version of each operator set, by domain. */
  opsets: Map<string, number>;
  nodes: NodeProto[];
  initializers: TensorProto[];
  inputs: ValueInfo[];
  outputs: ValueInfo[];
  hasSparseInitializers: boolean;
}

/** The standard operators have two names for their domain. */
const domainOf = (field: Field): string => field.string().replace(/^ai\.onnx$/, '');

function elementReaders({ bytes, integer }: ElementVisitor): Readers {
  const integers = (f: Field): void => f.eachInteger(integer);
  return {
    4: (f) => bytes(f.fixed(4)),
    5: integers,
    7: integers,
    9: (f) => bytes(f.bytes()),
    10: (f) => bytes(f.fixed(8)),
    11: integers,
  };
}

export function visitElements({ source }: TensorProto, visitor: ElementVisitor): void {
  new Field(source).readAll(elementReaders(visitor));
}

function readTensor(field: Field): TensorProto {
  const tensor: Omit<TensorProto, 'source'> = {
    name: '',
    dataType: 0,
    dims: [],
    byteCount: 0,
    integerCount: 0,
    isExternal: false,
  };
  const source = field.message({
    ...elementReaders({
      bytes: (piece) => (tensor.byteCount += piece.length),
      integer: () => tensor.integerCount++,
    }),
    1: (f) => f.integers(tensor.dims),
    2: (f) => (tensor.dataType = Number(f.integer())),
    8: (f) => (tensor.name = f.string()),
    14: (f) => (tensor.isExternal = f.integer() === 1),
  });
  return Object.assign(tensor, { source });
}

function readSize(field: Field): number | null {
  let size = -1;
  field.message({ 1: (f) => (size = Number(f.integer())) });
  // Some exporters write -1 for a size that is open.
  return size < 0 ? null : size;
}

function readValueInfo(field: Field): ValueInfo {
  const info: ValueInfo = { name: '', dataType: 0 };
  const readShape = (shape: Field): void => {
    const sizes: (number | null)[] = [];
    shape.message({ 1: (f) => sizes.push(readSize(f)) });
    info.shape = sizes;
  };
  const readTensorType = (type: Field): unknown =>
    type.message({ 1: (f) => (info.dataType = Number(f.integer())), 2: readShape });
  field.message({ 1: (f) => (info.name = f.string()), 2: (f) => f.message({ 1: readTensorType }) });
  return info;
}

function readAttribute(field: Field): [string, AttrValue] {
  let name = '';
  let type = 0;
  let single: AttrValue | undefined;
  const numbers: Integer[] = [];
  const strings: string[] = [];
  field.message({
    1: (f) => (name = f.string()),
    2: (f) => (single = f.float()),
    3: (f) => (single = f.integer()),
    4: (f) => (single = f.text()),
    5: (f) => (single = { tensor: readTensor(f) }),
    7: (f) => f.floats(numbers),
    8: (f) => f.integers(numbers),
    9: (f) => strings.push(f.text()),
    20: (f) => (type = Number(f.integer())),
  });
  // By AttributeType. A writer may leave out a value that is zero or empty.
  const byType = [
    strings.length > 0 ? strings : numbers,
    0,
    0,
    '',
    undefined,
    undefined,
    numbers,
    numbers,
    strings,
  ];
  return [name, single ?? byType[type] ?? `a value of attribute type ${type}`];
}

function readNode(field: Field): NodeProto {
  const node: NodeProto = {
    name: '',
    type: '',
    domain: '',
    inputs: [],
    outputs: [],
    attrs: new Map(),
  };
  field.message({
    1: (f) => node.inputs.push(f.string()),
    2: (f) => node.outputs.push(f.string()),
    3: (f) => (node.name = f.string()),
    4: (f) => (node.type = f.string()),
    5: (f) => node.attrs.set(...readAttribute(f)),
    7: (f) => (node.domain = domainOf(f)),
  });
  if (node.type === '') throw damaged('a node has no op type');
  return node;
}

function readOpset(field: Field): [string, number] {
  const opset: [string, number] = ['', 0];
  field.message({ 1: (f) => (opset[0] = domainOf(f)), 2: (f) => (opset[1] = Number(f.integer())) });
  return opset;
}

/** The result has views of `bytes`, not copies. */
export function readModel(bytes: Uint8Array): Model {
  const model: Model = {
    opsets: new Map(),
    nodes: [],
    initializers: [],
    inputs: [],
    outputs: [],
    hasSparseInitializers: false,
  };
  const readGraph = (graph: Field): unknown =>
    graph.message({
      1: (f) => model.nodes.push(readNode(f)),
      5: (f) => model.initializers.push(readTensor(f)),
      11: (f) => model.inputs.push(readValueInfo(f)),
      12: (f) => model.outputs.push(readValueInfo(f)),
      15: (f) => (model.hasSparseInitializers = f.bytes().length > 0),
    });
  try {
    new Field(bytes).readAll({ 7: readGraph, 8: (f) => model.opsets.set(...readOpset(f)) });
    if (model.outputs.length === 0) throw damaged('it has no graph with outputs');
  } catch (cause) {
    throw unreadable(damaged, bytes, ONNX_MODEL, cause);
  }
  if (model.opsets.size === 0) throw damaged('it names no operator set');
  return model;
}
