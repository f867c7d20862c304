// The caller of a bridge does not choose the ops or their options, so no error advises on them.
import { beforeAll, describe, test } from '@jest/globals';
import { compile, gather, init, registerBridge } from 'strew';
import { convertAndRun, expectFailure, int32, KNOWLEDGE } from './support.js';

beforeAll(async () => {
  await init();
  registerBridge('mine', 'Take', (graph, { inputs, outputs }) =>
    graph.op('gather', inputs, outputs),
  );
});

describe.each(KNOWLEDGE)('knowing the %s of the inputs', (knowledge) => {
  test.each([
    ['tflite', 'GATHER', () => [[1], int32([-1])], 'index', /of size 1$/],
    ['tflite', 'SCATTER_ND', () => [int32([[-1]]), [1], int32([1])], 'index', /of size 1$/],
    ['mine', 'Take', () => [[1], int32([-1])], 'index', /of size 1$/],
    ['onnx', 'MatMul', () => [1, 2], 'shape', /have an axis$/],
    ['onnx', 'Neg', () => [[true]], 'dtype', /for bool$/],
  ])('%s %s', (framework, type, inputs, code, ending) => {
    expectFailure(
      () => convertAndRun(knowledge, framework, { type, inputs: inputs() }),
      code,
      ending,
    );
  });
});

test('the author of a compiled function is advised', () => {
  expectFailure(() => compile(gather)([1], [-1]), 'index', "bounds: 'fromEnd'");
});
