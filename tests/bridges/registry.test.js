import { beforeAll, expect, test } from '@jest/globals';
import { bridges, init, registerBridge } from 'strew';
import { graphOf, runFor } from '../graph/support.js';
import { expectError, expectTensor } from '../support/expect.js';

beforeAll(() => init());

const gather = { type: 'gather', inputs: { X: ['x'], Index: ['i'] }, outputs: { Out: ['x'] } };
const start = () => graphOf({ x: [[3]], i: [[null, 1], 'int32'] });

test('bridges are keyed by framework and type', () => {
  expect(bridges()).toContainEqual({ framework: 'paddle', type: 'gather' });
  expect(bridges().filter(({ framework }) => framework === 'libnd4j')).toHaveLength(2);
  expectError(
    () => start().convert('tflite', gather),
    'graph',
    'x_op_1: tflite gather',
    'no bridge',
  );
  expectError(() => start().convert('caffe', gather), 'graph', 'caffe');
});

test("a bridge's own steps take no names", () => {
  const g = start();
  g.convert('paddle', gather);
  expect(g.nodes().map(({ name }) => name)).toEqual(['x_var_1', 'i', 'x']);
  expect(g.node('x')).toMatchObject({ op: 'gather', label: 'x_op_1', inputs: ['x_var_1', 'i'] });
});

test('an attribute or slot that is not honoured is an error, and adds nothing', () => {
  const g = start();
  const before = g.nodes();
  const convert = (changes) => g.convert('paddle', { ...gather, ...changes });
  expectError(() => convert({ attrs: { wrap: true } }), 'graph', 'x_op_1', 'attribute wrap');
  expectError(() => convert({ inputs: { ...gather.inputs, Bias: ['x'] } }), 'graph', 'input Bias');
  expectError(() => convert({ inputs: { X: ['x', 'x'], Index: ['i'] } }), 'graph', 'input X');
  expectError(() => convert({ inputs: ['x', 'i'] }), 'graph', 'input X is missing');
  expectError(() => convert({ inputs: { X: [3] } }), 'argument', 'inputs[X]');
  expectError(() => convert({ attributes: { axis: 1 } }), 'argument', "'attributes'");
  expectError(() => g.convert('paddle', null), 'argument', 'desc');
  expect(g.nodes()).toEqual(before);
  convert({ attrs: { op_role: 0, op_role_var: ['a'], op_namescope: '/' } });
  expect(g.node('x').label).toBe('x_op_1');
});

test('registerBridge adds a bridge, once', () => {
  registerBridge('mine', 'Scale', (graph, { inputs, outputs, attrs }) => {
    graph.constant(`${outputs[0]}/factor`, attrs.factor ?? 2);
    graph.op('mul', [inputs[0], `${outputs[0]}/factor`], outputs);
  });
  expect(bridges()).toContainEqual({ framework: 'mine', type: 'Scale' });
  const g = graphOf({ x: [[1]] });
  g.convert('mine', { type: 'Scale', inputs: ['x'], outputs: ['y'] });
  expectTensor(runFor(g, 'y', { x: [4] }), [8]);
  expectError(() => registerBridge('mine', 'Scale', () => {}), 'graph', 'already');
  expectError(() => registerBridge('mine', 'Other'), 'argument', 'function');
});

test('what a failing bridge has added is taken back', () => {
  const failure = new Error('no');
  registerBridge('mine', 'Fail', (graph) => {
    graph.input('extra');
    graph.op('neg', 'x', 'x');
    graph.convert('paddle', gather);
    throw failure;
  });
  const g = start();
  const before = g.nodes();
  expect(() => g.convert('mine', { type: 'Fail', outputs: [] })).toThrow(failure);
  expect([g.nodes(), g.inputs]).toEqual([before, ['x', 'i']]);
  g.op('neg', 'x', 'x');
  expectTensor(runFor(g, 'x', { x: [1, 2, 3] }), [-1, -2, -3]);
});
