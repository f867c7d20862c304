// The sample .onnx files of the graph part. Their weights are arbitrary: only their form matters.
import { encodeModel } from './onnx-writer.js';

/** @typedef {import('./onnx-writer.js').Type} Type */
/** @typedef {import('./onnx-writer.js').Constant} Constant */

/** @type {(...shape: Type['shape']) => Type} */
const floats = (...shape) => ({ dtype: 'float32', shape });

/** @type {(...shape: Type['shape']) => Type} */
const indices = (...shape) => ({ dtype: 'int64', shape });

/** @type {(...shape: number[]) => Constant} */
function weights(...shape) {
  const length = shape.reduce((a, b) => a * b, 1);
  return {
    dtype: 'float32',
    shape,
    data: Float32Array.from({ length }, (_, i) => Math.sin(i) / 4),
  };
}

/** @type {(axis: number) => Constant} */
const axes = (axis) => ({ dtype: 'int64', shape: [1], data: BigInt64Array.of(BigInt(axis)) });

/** @type {Record<string, import('./onnx-writer.js').Model>} */
const MODELS = {
  'message-passing': {
    inputs: {
      x: floats(4096, 32),
      from: indices(131072),
      weight: floats(131072, 1),
      to: indices(131072, 1),
    },
    constants: { w: weights(32, 32) },
    nodes: [
      ['rows', 'Gather', ['x', 'from']],
      ['messages', 'Mul', ['rows', 'weight']],
      ['summed', 'ScatterND', ['x', 'to', 'messages'], { reduction: 'add' }],
      ['wT', 'Transpose', ['w']],
      ['mixed', 'MatMul', ['summed', 'wT']],
      ['y', 'Relu', ['mixed']],
    ],
    outputs: { y: floats(4096, 32) },
  },
  'text-classifier': {
    inputs: { tokens: indices(null, null) },
    constants: { table: weights(4096, 32), axis: axes(1), w: weights(32, 4), bias: weights(4) },
    nodes: [
      ['words', 'Gather', ['table', 'tokens']],
      ['sentence', 'ReduceMean', ['words', 'axis'], { keepdims: 0 }],
      ['scores', 'MatMul', ['sentence', 'w']],
      ['logits', 'Add', ['scores', 'bias']],
      ['classes', 'Softmax', ['logits']],
    ],
    outputs: { classes: floats(null, 4) },
  },
  recommender: {
    inputs: { history: indices(2048, 64), rating: floats(2048, 64, 1), offer: indices(2048) },
    constants: { items: weights(4096, 32), axis: axes(1) },
    nodes: [
      ['seen', 'Gather', ['items', 'history']],
      ['rated', 'Mul', ['seen', 'rating']],
      ['taste', 'ReduceSum', ['rated', 'axis'], { keepdims: 0 }],
      ['offered', 'Gather', ['items', 'offer']],
      ['match', 'Mul', ['taste', 'offered']],
      ['score', 'ReduceSum', ['match', 'axis'], { keepdims: 0 }],
      ['click', 'Sigmoid', ['score']],
    ],
    outputs: { click: floats(2048) },
  },
};

/** The contents of each file, by name. */
export function modelFiles() {
  return Object.fromEntries(
    Object.entries(MODELS).map(([name, model]) => [`${name}.onnx`, encodeModel(name, model)]),
  );
}
