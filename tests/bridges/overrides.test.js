// A caller's bridge takes the place of a built-in one wherever the op appears. Registering cannot be
// undone, so these tests have a file to themselves.
import { beforeAll, expect, test } from '@jest/globals';
import { bridges, init, registerBridge } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { graphOf, runFor } from '../graph/support.js';
import { bagModel } from '../onnx/bag-loops.js';
import { expectError, expectTensor } from '../support/expect.js';

beforeAll(() => init());

test.each([
  ['onnx', 'Exp'],
  ['tflite', 'ADD'],
  ['paddle', 'gather'],
  ['libnd4j', 'add'],
])('for %s %s, once', (framework, type) => {
  const count = bridges().length;
  const negate = (graph, { inputs, outputs }) => graph.op('neg', inputs, outputs);
  registerBridge(framework, type, negate);
  expect(bridges()).toHaveLength(count);
  const g = graphOf({ x: [[1]] });
  g.convert(framework, { type, inputs: ['x'], outputs: ['y'] });
  expectTensor(runFor(g, 'y', { x: [4] }), [-4]);
  expectError(() => registerBridge(framework, type, negate), 'graph', 'already');
});

test('within a loop that would otherwise become an embeddingBag', () => {
  const file = bagModel({ form: 'legacy', reduce: 'sum', hasLast: true });
  expect(
    loadOnnx(file)
      .nodes()
      .map(({ op }) => op),
  ).toContain('embeddingBag');
  let calls = 0;
  registerBridge('onnx', 'ReduceSum', (graph, { inputs: [x], outputs, attrs }) => {
    calls++;
    graph.op('max', x, outputs, { axes: 0, keepDims: attrs.keepdims !== 0 });
  });
  expect(
    loadOnnx(file)
      .nodes()
      .map(({ op }) => op),
  ).not.toContain('embeddingBag');
  expect(calls).toBeGreaterThan(0);
});
