// Parses the parts of onnx.proto that strew uses. The numeric keys are its field numbers.
import { ONNX_MODEL } from '../io/format-errors.js';
import { unreadable } from '../models/damage.js';
import { damaged } from './failure.js';
import { Field, type Readers } from './wire.js';

type Integer = number | bigint;

export interface TensorProto {
  name: string;
  dataType: number;
  dims: Integer[];
  /** How many bytes, and how many integers, {@link visitElements} will find. */
  byteCount: number;
  integerCount: number;
  /**
   * The encoded message. {@link visitElements} parses it again, so no copy of the elements is held.
   */
  source: Uint8Array;
  isExternal: boolean;
  /** For an external tensor: its `location`, and perhaps an `offset` and a `length`. */
  external: Map<string, string>;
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

/** An attribute of an unsupported kind becomes a string that describes it, for a bridge's error. */
export type AttrValue = Integer | string | Integer[] | string[] | { tensor: TensorProto };

export interface NodeProto {
  name: string;
  type: string;
  domain: string;
  inputs: string[];
  outputs: string[];
  attrs: Map<string, AttrValue>;
  /** The attributes that are graphs. */
  bodies: Map<string, GraphProto>;
}

/** Ops whose result has their input's elements, in the same order. */
export const keepsElements: RegExp = /^(Identity|Reshape|Squeeze|Unsqueeze)$/;

export interface GraphProto {
  nodes: NodeProto[];
  initializers: TensorProto[];
  /** Without the initializers, which older exporters list here too. */
  inputs: ValueInfo[];
  outputs: ValueInfo[];
  hasSparseInitializers: boolean;
}

export interface Model {
  /** The version of each operator set, by domain. */
  opsets: Map<string, number>;
  graph: GraphProto;
}

/** How deeply branches and loops may be nested. */
const mostNesting = 16;

/** The standard domain may be written as '' or as 'ai.onnx'. */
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

function readEntry(field: Field): [string, string] {
  const entry: [string, string] = ['', ''];
  field.message({ 1: (f) => (entry[0] = f.string()), 2: (f) => (entry[1] = f.string()) });
  return entry;
}

function readTensor(field: Field): TensorProto {
  const tensor: Omit<TensorProto, 'source'> = {
    name: '',
    dataType: 0,
    dims: [],
    byteCount: 0,
    integerCount: 0,
    isExternal: false,
    external: new Map(),
  };
  const source = field.message({
    ...elementReaders({
      bytes: (piece) => (tensor.byteCount += piece.length),
      integer: () => tensor.integerCount++,
    }),
    1: (f) => f.integers(tensor.dims),
    2: (f) => (tensor.dataType = Number(f.integer())),
    8: (f) => (tensor.name = f.string()),
    13: (f) => tensor.external.set(...readEntry(f)),
    14: (f) => (tensor.isExternal = f.integer() === 1),
  });
  return Object.assign(tensor, { source });
}

function readSize(field: Field): number | null {
  let size = -1;
  field.message({ 1: (f) => (size = Number(f.integer())) });
  // Some exporters write -1 for a dynamic size.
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

function readAttribute(field: Field, node: NodeProto, depth: number): void {
  let body: GraphProto | undefined;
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
    6: (f) => (body = readGraph(f, depth + 1)),
    7: (f) => f.floats(numbers),
    8: (f) => f.integers(numbers),
    9: (f) => strings.push(f.text()),
    20: (f) => (type = Number(f.integer())),
  });
  // The value for each AttributeType, if no single value was read: a list, or else a default, since
  // a writer may omit a value that is zero or empty.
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
  node.attrs.set(name, single ?? byType[type] ?? `a value of attribute type ${type}`);
  if (body) node.bodies.set(name, body);
}

function readNode(field: Field, depth: number): NodeProto {
  const node: NodeProto = {
    name: '',
    type: '',
    domain: '',
    inputs: [],
    outputs: [],
    attrs: new Map(),
    bodies: new Map(),
  };
  field.message({
    1: (f) => node.inputs.push(f.string()),
    2: (f) => node.outputs.push(f.string()),
    3: (f) => (node.name = f.string()),
    4: (f) => (node.type = f.string()),
    5: (f) => readAttribute(f, node, depth),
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

function readGraph(field: Field, depth: number): GraphProto {
  if (depth > mostNesting) throw damaged(`its graphs are nested more than ${mostNesting} deep`);
  const graph: GraphProto = {
    nodes: [],
    initializers: [],
    inputs: [],
    outputs: [],
    hasSparseInitializers: false,
  };
  field.message({
    1: (f) => graph.nodes.push(readNode(f, depth)),
    5: (f) => graph.initializers.push(readTensor(f)),
    11: (f) => graph.inputs.push(readValueInfo(f)),
    12: (f) => graph.outputs.push(readValueInfo(f)),
    15: (f) => (graph.hasSparseInitializers = f.bytes().length > 0),
  });
  const constants = new Set(graph.initializers.map(({ name }) => name));
  graph.inputs = graph.inputs.filter(({ name }) => !constants.has(name));
  return graph;
}

/** The result has views of `bytes`, not copies. */
export function readModel(bytes: Uint8Array): Model {
  const opsets = new Map<string, number>();
  let graph: GraphProto | undefined;
  try {
    new Field(bytes).readAll({
      7: (f) => (graph = readGraph(f, 0)),
      8: (f) => opsets.set(...readOpset(f)),
    });
    if (!graph?.outputs.length) throw damaged('it has no graph with outputs');
  } catch (cause) {
    throw unreadable(damaged, bytes, ONNX_MODEL, cause);
  }
  if (opsets.size === 0) throw damaged('it names no operator set');
  return { opsets, graph };
}

/** An op outside the standard domain is known to bridges as `domain.Type`. */
export const typeOf = ({ domain, type }: NodeProto): string =>
  domain === '' ? type : `${domain}.${type}`;

/**
 * Lists `graph` and all the bodies nested in it. Bridges cannot see bodies, so this removes them
 * from ops that have no handler.
 */
export function graphsIn(graph: GraphProto, hasHandler: (type: string) => boolean): GraphProto[] {
  const all = [graph];
  for (const { nodes } of all) {
    for (const node of nodes) {
      if (!hasHandler(typeOf(node))) node.bodies.clear();
      for (const body of node.bodies.values()) all.push(body);
    }
  }
  return all;
}

/** The numeric attribute `name`. It is `fallback` if absent, and NaN if it is not a number. */
export function numberOf({ attrs }: NodeProto, name: string, fallback: number): number {
  const value = attrs.get(name) ?? fallback;
  return typeof value === 'number' ? value : Number.NaN;
}
