import { beforeAll, describe, expect, test } from '@jest/globals';
import { Graph, init, keep, scatterInPlace, scope, tensor } from 'strew';
import { runForJson } from '../support/child.js';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';
import { graphOf, runFor } from './support.js';

beforeAll(() => init());

const names = (graph) => graph.nodes().map(({ name }) => name);

describe('declaring nodes', () => {
  test('inputs, constants and variables have a shape, dtype and layout', () => {
    const g = new Graph();
    g.input('ids', { shape: [null], dtype: 'int32' });
    g.constant('table', [[1, 2]], { layout: 'NHWC' });
    g.op('gather', ['table', 'ids'], 'h', { axis: 0 });
    expect(g.nodes()).toEqual([
      { name: 'ids', kind: 'input', shape: [null], dtype: 'int32', layout: 'NCHW' },
      { name: 'table', kind: 'constant', shape: [1, 2], dtype: 'float32', layout: 'NHWC' },
      {
        ...{ name: 'h', kind: 'variable', shape: [null, 2], dtype: 'float32', layout: 'NHWC' },
        ...{ op: 'gather', label: 'h_op_1', inputs: ['table', 'ids'] },
      },
    ]);
    expect([g.has('h'), g.has('nothing'), g.has(''), g.has(3)]).toEqual([
      true,
      false,
      false,
      false,
    ]);
    expectError(() => g.node('nothing'), 'graph', "'nothing'");
  });

  test('a constant may take another shape and dtype', () => {
    const g = new Graph();
    const flat = tensor([1, 2, 3, 4]);
    g.constant('c', flat, { shape: [2, 2], dtype: 'int64' });
    expectError(() => g.constant('d', flat, { shape: [3] }), 'shape', '[3]');
    expectTensor(
      runFor(g, 'c'),
      [
        [1n, 2n],
        [3n, 4n],
      ],
      'int64',
    );
  });

  test('a constant keeps its values whatever becomes of the tensor or of an output', () => {
    const g = new Graph();
    const source = tensor([1, 2]);
    g.constant('c', source);
    scatterInPlace(source, [0], [9]).dispose();
    const program = g.compile({ outputs: ['c'] });
    g.dispose();
    scatterInPlace(program.run().c, [1], [9]);
    expectTensor(program.run().c, [1, 2]);
  });

  test.each(['input', 'constant', 'variable'])(
    'the name of a %s cannot be declared again',
    (name) => {
      const g = graphOf({ input: [[1]] }, { constant: [[1]] });
      g.op('neg', 'input', 'variable');
      expectError(() => g.input(name, { shape: [1] }), 'graph', `'${name}'`);
      expectError(() => g.constant(name, [1]), 'graph', `'${name}'`);
      expect(names(g)).toEqual(['input', 'constant', 'variable']);
    },
  );

  test.each(['__proto__', 'constructor', 'a"b\\c\nd;\0', '<b>é😀', '\ud800', '{}'])(
    'the name %j is plain text',
    (name) => {
      const g = new Graph();
      g.input(name, { shape: [], layout: name });
      g.op('neg', [name], name);
      expect(g.node(name)).toMatchObject({ name, layout: name, inputs: [`${name}_var_1`] });
      const outputs = g.compile({ outputs: [name] }).run(Object.fromEntries([[name, 2]]));
      expect(Object.entries(outputs).map(([key, t]) => [key, t.item()])).toEqual([[name, -2]]);
    },
  );

  test('bad declarations are refused', () => {
    const g = new Graph();
    expectError(() => g.input('', {}), 'argument', 'name');
    expectError(() => g.input('x', { shap: [1] }), 'argument', 'shap');
    expectError(() => g.input('x', { shape: [-1] }), 'shape', '-1');
    expectError(() => g.input('x', { shape: [1.5] }), 'shape', '1.5');
    expectError(() => g.input('x', { shape: Array(9).fill(null) }), 'shape', '9');
    expectError(() => g.input('x', { dtype: 'float' }), 'dtype', 'float');
    expect([g.nodes(), g.inputs]).toEqual([[], []]);
  });
});

describe('rebinding', () => {
  test('earlier nodes live on, and keep their consumers and their feed', () => {
    const g = graphOf({ h: [[1]] });
    g.op('neg', 'h', 'first');
    g.op('add', ['h', 'h'], 'h');
    g.op('mul', ['h', 'h'], 'h');
    expect(g.nodes().map(({ name, label, inputs }) => [name, label, inputs])).toEqual([
      ['h_var_1', undefined, undefined],
      ['first', 'first_op_1', ['h_var_1']],
      ['h_var_2', 'h_op_1', ['h_var_1', 'h_var_1']],
      ['h', 'h_op_2', ['h_var_2', 'h_var_2']],
    ]);
    const outputs = g.compile({ outputs: names(g) }).run({ h: [3] });
    expect(Object.values(outputs).map((t) => t.item())).toEqual([3, -3, 6, 36]);
  });

  test("a retired node passes over the user's names", () => {
    const g = graphOf({ h: [[]] }, { h_var_1: [5], h_var_2: [6] });
    g.op('neg', 'h', 'h');
    expect(names(g)).toEqual(['h_var_3', 'h_var_1', 'h_var_2', 'h']);
  });

  test('a constant cannot be rebound', () => {
    const g = graphOf({}, { c: [1] });
    expectError(() => g.op('neg', 'c', 'c'), 'graph', "'c' is a constant");
  });

  test('a failed call takes back its names and labels', () => {
    const g = graphOf({ x: [[2]] }, { c: [[1, 2, 3]] });
    const before = g.nodes();
    expectError(() => g.op('add', ['x', 'c'], 'x'), 'shape', 'x_op_1: add', '[2]', '[3]');
    const shapes = { xShape: [2], yShape: [2] };
    expectError(() => g.op('addGrad', 'x', ['x', 'c'], shapes), 'graph', 'constant');
    expectError(() => g.op('addGrad', 'x', ['y', 'y'], shapes), 'graph', 'both outputs');
    expect(g.nodes()).toEqual(before);
    g.op('neg', 'x', 'x');
    expect(g.node('x')).toMatchObject({ label: 'x_op_1', inputs: ['x_var_1'] });
  });
});

describe('the arguments of op', () => {
  test.each([
    ['an unknown op', ['nope', ['x'], 'y'], 'graph', "'nope'"],
    ['an internal op', ['fullLike', ['x'], 'y'], 'graph', "'fullLike'"],
    ['an unknown node', ['neg', ['z'], 'y'], 'graph', "'z'"],
    ['too many inputs', ['neg', ['x', 'x'], 'y'], 'argument', '2 inputs'],
    ['too few inputs', ['add', ['x'], 'y'], 'argument', '1 inputs'],
    ['too many outputs', ['neg', ['x'], ['y', 'z']], 'graph', '2 output names'],
    ['a misspelt attribute', ['sum', ['x'], 'y', { axe: 0 }], 'argument', "'axe'"],
    ['a missing attribute', ['reshape', ['x'], 'y'], 'argument', 'shape is required'],
    ['two shapes', ['reshape', ['x', 'x'], 'y', { shape: [2] }], 'graph', 'both'],
    ['a float shape', ['reshape', ['x', 'x'], 'y'], 'dtype', 'float32'],
  ])('%s is an error under the label', (_, args, code, part) => {
    const g = graphOf({ x: [[2]] });
    expectError(() => g.op(...args), code, 'y_op_1', part);
    expect(names(g)).toEqual(['x']);
  });

  test('optional tensors are trailing inputs, or attributes that name a node', () => {
    const g = graphOf({}, { t: [[[1], [10]]], ids: [[[0, 1]], 'int32'], w: [[[2, 3]]] });
    g.op('embeddingBag', ['t', 'ids', '', 'w'], 'a');
    g.op('embeddingBag', ['t', 'ids'], 'b', { weights: 'w' });
    for (const name of 'ab') expectTensor(runFor(g, name), [[32]]);
  });
});

describe('feeds', () => {
  const program = () => {
    const g = graphOf({ x: [[null, 2], 'int32'], unused: [[1]] });
    g.op('neg', 'x', 'y');
    return g.compile({ outputs: ['y'] });
  };

  test("plain data takes its input's dtype, and an unused input needs no feed", () => {
    expectTensor(program().run({ x: [[1, 2]] }).y, [[-1, -2]], 'int32');
  });

  test.each([
    [{}, 'graph', "'x' has no feed"],
    [{ x: [[1, 2]], z: 1 }, 'graph', "'z'"],
    [{ x: [1, 2] }, 'shape', '[null, 2]'],
    [{ x: [[1, 2.5]] }, 'dtype', '2.5'],
    [{ x: [new Float32Array(2)] }, 'dtype', 'float32'],
    [[1], 'argument', 'feeds'],
  ])('%j is refused', (feeds, code, part) => expectError(() => program().run(feeds), code, part));

  test('a disposed feed is refused', () => {
    const x = tensor([[1, 2]], { dtype: 'int32' });
    x.dispose();
    expectError(() => program().run({ x }), 'disposed', 'x');
  });
});

describe('lifetime', () => {
  test('scopes free graphs and programs, and the constants that they hold', () => {
    expectNoLeak(() => runFor(graphOf({}, { c: [new Float32Array(1000)] }), 'c'));
    const [freed, kept] = [[], []];
    scope(() => {
      freed.push(new Graph());
      kept.push(keep(new Graph()));
    });
    expectError(() => freed[0].nodes(), 'disposed', 'graph');
    expect(kept[0].nodes()).toEqual([]);
  });

  test('a disposed program says so, and may be disposed again', () => {
    const program = graphOf({}, { c: [1] }).compile({ outputs: ['c'] });
    program.dispose();
    program[Symbol.dispose ?? Symbol.for('Symbol.dispose')]();
    expectError(() => program.run(), 'disposed', 'program');
    expectError(() => program.explain(), 'disposed', 'program');
  });

  test('forgotten graphs, programs and compiled functions are collected', async () => {
    const script = new URL('./forget.js', import.meta.url);
    const { held, left, kept } = await runForJson(script, [], { flags: ['--expose-gc'] });
    expect(held).toBeGreaterThanOrEqual(3 * 4000);
    expect([left, kept]).toEqual([{ tensors: 0, bytes: 0 }, [-1]]);
  });

  test('compile needs outputs that exist', () => {
    expectError(() => new Graph().compile(), 'graph', 'outputs');
    expectError(() => new Graph().compile({ outputs: ['y'] }), 'graph', "'y'");
  });
});

test('100,000 chained nodes build, compile and run', () => {
  scope(() => {
    const g = graphOf({ h: [[1], 'int32'] }, { one: [1, 'int32'] });
    for (let i = 0; i < 100_000; i++) g.op('add', ['h', 'one'], 'h');
    expect(g.node('h')).toMatchObject({ label: 'h_op_100000', inputs: ['h_var_100000', 'one'] });
    const program = g.compile({ outputs: ['h'] });
    for (const start of [0, 5]) expectTensor(program.run({ h: [start] }).h, [start + 100_000]);
    expect(program.explain().flatMap(({ label }) => label.split('+'))).toHaveLength(100_000);
  });
});
