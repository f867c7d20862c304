import { beforeAll, expect, test } from '@jest/globals';
import { init } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { body, model, node, valueInfo } from './writer.js';

beforeAll(() => init());

test("modelOps are the file's own, and read what their bodies do", () => {
  const branch = (type) => body([], [node(type, ['square'], 'out')], ['out']);
  const nodes = [
    node('Gemm', ['x', 'x', ''], 'square'),
    node('If', ['flag'], 'y', { then_branch: branch('Relu'), else_branch: branch('Neg') }),
  ];
  const inputs = [valueInfo('x', 'float32', [2, 2]), valueInfo('flag', 'bool', [])];
  expect(loadOnnx(model({ nodes, inputs })).modelOps).toEqual([
    { type: 'Gemm', inputs: ['x', 'x'], outputs: ['square'] },
    { type: 'If', inputs: ['flag', 'square', 'square'], outputs: ['y'] },
  ]);
});
