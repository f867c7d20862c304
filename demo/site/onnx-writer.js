// Encodes the little of onnx.proto that the sample models need.
import { PbfWriter } from 'pbf';

/** @typedef {[field: number, value: number | string | Uint8Array]} Field */
/** @typedef {{ dtype: 'float32' | 'int32' | 'int64', shape: (number | null)[] }} Type */
/** @typedef {Type & { shape: number[], data: Float32Array | BigInt64Array }} Constant */
/** @typedef {[output: string, op: string, inputs: string[], attrs?: Record<string, number | string>]} Node */
/** @typedef {{ inputs: Record<string, Type>, constants: Record<string, Constant>, nodes: Node[], outputs: Record<string, Type> }} Model */

const ELEMENT_TYPES = { float32: 1, int32: 6, int64: 7 };
const ATTRIBUTE_TYPES = { int: 2, string: 3 };
const IR_VERSION = 8;
const OPSET = 18;

/** @param {...Field} fields */
function message(...fields) {
  const pbf = new PbfWriter();
  for (const [field, value] of fields) {
    if (typeof value === 'number') pbf.writeVarintField(field, value);
    else if (typeof value === 'string') pbf.writeStringField(field, value);
    else pbf.writeBytesField(field, value);
  }
  return pbf.finish();
}

/**
 * @param {number} field
 * @param {Field[1][]} values
 * @returns {Field[]}
 */
const repeated = (field, values) => values.map((value) => [field, value]);

/** @param {[string, Type]} entry */
function valueInfo([name, { dtype, shape }]) {
  const dimensions = shape.map((size) => (size === null ? message() : message([1, size])));
  const type = message([1, ELEMENT_TYPES[dtype]], [2, message(...repeated(1, dimensions))]);
  return message([1, name], [2, message([1, type])]);
}

/** @param {[string, Constant]} entry */
function initializer([name, { dtype, shape, data }]) {
  const bytes = new Uint8Array(data.buffer);
  return message(...repeated(1, shape), [2, ELEMENT_TYPES[dtype]], [8, name], [9, bytes]);
}

/** @param {[string, number | string]} entry */
function attribute([name, value]) {
  return typeof value === 'number'
    ? message([1, name], [3, value], [20, ATTRIBUTE_TYPES.int])
    : message([1, name], [4, value], [20, ATTRIBUTE_TYPES.string]);
}

/** @param {Node} node */
function nodeProto([output, op, inputs, attrs = {}]) {
  const attributes = Object.entries(attrs).map(attribute);
  return message(...repeated(1, inputs), [2, output], [4, op], ...repeated(5, attributes));
}

/**
 * @param {string} name
 * @param {Model} model
 */
export function encodeModel(name, { inputs, constants, nodes, outputs }) {
  const graph = message(
    ...repeated(1, nodes.map(nodeProto)),
    [2, name],
    ...repeated(5, Object.entries(constants).map(initializer)),
    ...repeated(11, Object.entries(inputs).map(valueInfo)),
    ...repeated(12, Object.entries(outputs).map(valueInfo)),
  );
  return message([1, IR_VERSION], [7, graph], [8, message([1, ''], [2, OPSET])]);
}
