import { beforeAll, expect, test } from '@jest/globals';
import { add, compile, Graph, init, scope, tensor } from 'strew';
import { expectError } from '../support/expect.js';

beforeAll(() => init());

const parsed = (value) => JSON.parse(JSON.stringify(value));

function graphAndProgram() {
  const graph = new Graph();
  graph.input('x', { shape: [null] });
  graph.op('neg', 'x', 'y');
  graph.outputs = ['y'];
  return [graph, graph.compile()];
}

test.each([
  ['float32', [[1.5], [NaN], [-Infinity]], [3, 1], [1.5, 'NaN', '-Infinity']],
  ['float16', 0.5, [], [0.5]],
  ['uint64', [2n ** 64n - 1n], [1], ['18446744073709551615']],
  ['bool', [true, false], [2], [true, false]],
  ['int8', [[], []], [2, 0], []],
])('JSON has the shape, dtype and values of %s', (dtype, values, shape, data) => {
  expect(scope(() => parsed({ t: tensor(values, { dtype }) }))).toEqual({
    t: { shape, dtype, data },
  });
});

test('JSON of a tensor whose values cannot be read is an error', () => {
  const t = tensor([1]);
  t.dispose();
  expectError(() => JSON.stringify(t), 'disposed', 'toJSON');
  expectError(() => compile((x) => JSON.stringify(x))([1]), 'graph', 'toJSON', 'tracing');
});

test('JSON describes graphs and programs', () => {
  scope(() => {
    const [graph, program] = graphAndProgram();
    expect(parsed(graph)).toEqual({ inputs: ['x'], outputs: ['y'], nodes: graph.nodes() });
    expect(parsed(program)).toEqual({ inputs: ['x'], outputs: ['y'] });
  });
});

test('nothing that lives in the heap can be cloned or posted', () => {
  const { port1 } = new MessageChannel();
  for (const value of [tensor([1]), ...graphAndProgram()]) {
    expect(() => structuredClone({ value })).toThrow(/data\(\) and shape.*could not be cloned/);
    expect(() => port1.postMessage(value)).toThrow('could not be cloned');
  }
  expect(() => structuredClone(compile(add))).toThrow('could not be cloned');
  port1.close();
});

test("another library's tensor gets a message that says what to pass", () => {
  class Foreign {
    shape = [1];
    dtype = 'float32';
    dataSync() {}
    async data() {}
    dispose() {}
  }
  const advice = "another library's tensor, pass its values as a typed array: ";
  const x = new Foreign();
  const [graph, program] = graphAndProgram();
  for (const call of [
    () => tensor(x),
    () => tensor([x]),
    () => add([1], x),
    () => compile(add)(x, 1),
    () => graph.constant('c', x),
    () => program.run({ x }),
  ]) {
    expectError(call, 'argument', `${advice}tensor(x.dataSync(), { shape: x.shape })`);
  }
  expectError(
    () => tensor({ shape: [1], data: [1] }),
    'argument',
    'tensor(x.data, { shape: x.shape })',
  );
  expectError(() => tensor({ shape: [1] }), 'argument', /array or number$/);
});
