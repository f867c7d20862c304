import { beforeAll, test } from '@jest/globals';
import { init } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { expectDamageHandled } from '../support/damaged-models.js';
import { bagModel } from './bag-loops.js';
import { FORMS, fileOf } from './exports.js';
import { messagePassing, model, node, tensorProto, valueInfo, varint } from './writer.js';

// A damaged shape may ask for gigabytes, which would be slow rather than wrong.
beforeAll(() => init({ maxMemoryBytes: 2 ** 22 }));

const ints = (name, ...values) =>
  tensorProto(name, 'int64', [values.length], ...values.map((v) => [7, v]));

const FILES = {
  'message passing': messagePassing(4),
  scatter_add: fileOf(
    Object.entries(FORMS).find(([name]) => name.includes('scatter_add'))[1].nodes,
  ),
  range: model({
    inputs: [valueInfo('x', 'float32', ['n', 2])],
    initializers: [ints('zero', 0), ints('step', 2)],
    nodes: [
      node('Shape', ['x'], 'a', { end: 1 }),
      node('Range', ['zero', 'a', 'step'], 'b'),
      node('Gather', ['x', 'b'], 'c', { axis: 0 }),
      node('ReduceSum', ['c', 'zero'], 'y', { keepdims: 0 }),
    ],
  }),
  shapes: model({
    inputs: [valueInfo('x', 'float32', [2, 'n', 4])],
    initializers: [ints('zero', 0), ints('one', 1), ints('rest', -1), ints('step', 2)],
    nodes: [
      node('Shape', ['x'], 'a', { start: 0, end: 1 }),
      node('Concat', ['a', 'rest'], 'b', { axis: 0 }),
      node('Reshape', ['x', 'b'], 'c', { allowzero: 0 }),
      node('Slice', ['c', 'zero', 'rest', 'one', 'step'], 'd'),
      node('Unsqueeze', ['d', 'one'], 'e'),
      node('Transpose', ['e'], 'f', { perm: [2, 1, 0] }),
      node('Squeeze', ['f'], 'g'),
      node('ArgMax', ['g'], 'h', { axis: 1, keepdims: 1 }),
      node('Expand', ['h', 'step'], 'y'),
    ],
  }),
  'a loop that scans': bagModel({ form: 'legacy', reduce: 'mean', hasWeights: true }),
  'nested loops': bagModel({ form: 'padded', reduce: 'max' }),
  bags: model({
    opset: 12,
    inputs: [valueInfo('ids', 'int32', ['n', 3])],
    initializers: [
      tensorProto('t', 'float16', [3, 2], [5, Uint8Array.of(1, 2, 3, 4, 5, 6)]),
      tensorProto('w', 'float32', [2, 2], [9, Float32Array.of(1, 2, 3, 4)]),
    ],
    nodes: [
      node('Gather', ['t', 'ids'], 'a', { axis: 0 }),
      node('ReduceMean', ['a'], 'b', { axes: [1], keepdims: 0 }),
      node('Cast', ['b'], 'c', { to: 1 }),
      node('Gemm', ['c', 'w', 'c'], 'd', { alpha: { float: 0.5 }, transB: 1 }),
      node('Softmax', ['d'], 'y', { axis: 1 }),
    ],
  }),
};

const NUMBERS = [0, -1, 127, 2 ** 31, 2 ** 32, 2n ** 63n - 1n, -(2n ** 63n)];

function mutated(file, int) {
  const bytes = [...file];
  for (let left = int(1, 3); left > 0; left--) {
    const at = int(0, bytes.length - 1);
    // Most edits keep the length, and so the framing, to get past the parser.
    const kind = int(0, 11);
    if (kind === 0) bytes.splice(at, int(1, 8));
    else if (kind === 1) bytes.splice(at, 0, ...bytes.slice(int(0, at), at).slice(0, 16));
    else if (kind === 2) bytes.splice(at, 1, ...varint(NUMBERS[int(0, NUMBERS.length - 1)]));
    else if (kind < 5) bytes[at] ^= 1 << int(0, 7);
    else if (kind < 7) bytes[at] = int(0, 255);
    else bytes[at] += int(-2, 2);
  }
  return Uint8Array.from(bytes);
}

test.each(Object.entries(FILES))(
  'damage to %s runs or is a StrewError, and leaks nothing',
  (_, file) => expectDamageHandled(loadOnnx, file, mutated),
  600_000,
);
