// Encodes ONNX models.
import proto from 'onnx-proto';

const { ModelProto, TensorProto, AttributeProto } = proto.onnx;
const { FLOAT, FLOAT16, INT8, INT32, INT64 } = TensorProto.DataType;
const TYPES = { float32: FLOAT, float16: FLOAT16, int8: INT8, int32: INT32, int64: INT64 };

function attribute([name, value]) {
  const { STRING, INT } = AttributeProto.AttributeType;
  return typeof value === 'string'
    ? { name, type: STRING, s: new TextEncoder().encode(value) }
    : { name, type: INT, i: value };
}

function node([opType, input, output, attributes = {}]) {
  const attributeList = Object.entries(attributes).map(attribute);
  return { name: output, opType, input, output: [output], attribute: attributeList };
}

function input([name, { dtype, shape }]) {
  const dim = shape.map((dimValue) => ({ dimValue }));
  return { name, type: { tensorType: { elemType: TYPES[dtype], shape: { dim } } } };
}

function initializer([name, { dtype, shape, data }]) {
  return { name, dataType: TYPES[dtype], dims: shape, rawData: new Uint8Array(data.buffer) };
}

/** A node is `[type, inputs, output, attributes?]`; the model's output is `out` by default. */
export function encodeModel({ inputs, constants, nodes, dtype = 'float32', outputs = ['out'] }) {
  const graph = {
    name: 'bench',
    node: nodes.map(node),
    input: Object.entries(inputs).map(input),
    initializer: Object.entries(constants).map(initializer),
    output: outputs.map((name) => ({ name, type: { tensorType: { elemType: TYPES[dtype] } } })),
  };
  return ModelProto.encode({ irVersion: 8, opsetImport: [{ version: 18 }], graph }).finish();
}
