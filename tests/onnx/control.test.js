import { beforeAll, describe, expect, test } from '@jest/globals';
import { init, registerBridge, scope } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';
import { body, integers, model, node, valueInfo } from './writer.js';

beforeAll(() => init());

const initializers = Object.entries({ 0: 0, 1: 1, '[0]': [0] }).map((entry) => integers(...entry));
const inputs = [
  valueInfo('x', 'float32', ['n']),
  valueInfo('count', 'int64', []),
  valueInfo('flag', 'bool', []),
];
const load = (nodes, outputs) => loadOnnx(model({ inputs, initializers, nodes, outputs }));
const refuses = (nodes, ...expected) => expectError(() => load(nodes), ...expected);

const branch = (condition, output, yes, no) =>
  node('If', [condition], output, {
    then_branch: body([], yes, ['t']),
    else_branch: body([], no, ['t']),
  });
const unary = (type) => [node(type, ['x'], 't')];

describe('If', () => {
  test('runs one branch, whose shape is its own', () => {
    expectNoLeak(() => {
      const sum = [node('ReduceSum', ['x'], 't', { keepdims: 0 })];
      const graph = load([branch('flag', 'y', unary('Neg'), sum)]);
      expect(graph.node('y')).toMatchObject({ dtype: 'float32', shape: null });
      const program = graph.compile();
      graph.dispose();
      for (const flag of [true, false, true]) {
        expectTensor(program.run({ x: [1, 2], flag }).y, flag ? [-1, -2] : 3);
      }
    });
  });

  test('a fault in the other branch is none', () => {
    const pick = [node('Gather', ['x', 'count'], 't')];
    const program = load([branch('flag', 'y', pick, unary('Identity'))]).compile();
    expectTensor(program.run({ x: [4], count: 5, flag: false }).y, [4]);
    expectError(
      () => program.run({ x: [4], count: 5, flag: true }),
      'index',
      'y_op_1: if',
      'gather',
    );
  });

  test('a known condition leaves only its branch', () => {
    const graph = load([
      node('Shape', ['x'], 'shape'),
      node('Size', ['shape'], 'rank'),
      node('Equal', ['rank', '0'], 'is scalar'),
      branch('is scalar', 'a', unary('Exp'), unary('Neg')),
      branch('is scalar', 'b', unary('Exp'), unary('Abs')),
      node('Sub', ['a', 'b'], 'y'),
    ]);
    expect(graph.nodes().filter(({ op }) => /exp|sequence/.test(op))).toEqual([]);
    expectTensor(graph.compile().run({ x: [1, -2] }).y, [-2, 0]);
  });

  test.each([
    ['Gather', [node('Shape', ['pairs'], 'shape'), node('Gather', ['shape', '1'], 'size')]],
    ['Slice', [node('Shape', ['pairs'], 'shape'), node('Slice', ['shape', '[1]', '[2]'], 'size')]],
    ['Shape', [node('Shape', ['pairs'], 'size', { start: -1 })]],
  ])('a size that %s takes from beside an open one decides a condition', (_, sizeNodes) => {
    const nodes = [
      ...sizeNodes,
      node('Equal', ['size', '1'], 'is one'),
      node('Not', ['is one'], 'is not'),
      node('Cast', ['is not'], 'stays', { to: 9 }),
      branch('stays', 'y', [node('Neg', ['pairs'], 't')], [node('Squeeze', ['pairs', '[1]'], 't')]),
    ];
    const lists = [integers('[1]', [1]), integers('[2]', [2])];
    const run = (width, pairs) => {
      const inputs = [valueInfo('pairs', 'float32', ['n', width])];
      const file = model({ inputs, initializers: [...initializers, ...lists], nodes });
      return loadOnnx(file).compile().run({ pairs }).y;
    };
    for (const isOpen of [false, true]) {
      expectTensor(run(isOpen ? 'm' : 2, [[1, 2]]), [[-1, -2]]);
      expectTensor(run(isOpen ? 'm' : 1, [[1], [2]]), [1, 2]);
    }
  });

  test('so does one that a Slice of opset 9 takes', () => {
    const squeeze = node('Squeeze', ['pairs'], 't', { axes: [1] });
    const nodes = [
      node('Shape', ['pairs'], 'shape'),
      node('Slice', ['shape'], 'size', { starts: [1], ends: [2] }),
      node('Equal', ['size', '1'], 'is one'),
      branch('is one', 'y', [squeeze], [node('Neg', ['pairs'], 't')]),
    ];
    const inputs = [valueInfo('pairs', 'float32', ['n', 2])];
    const program = loadOnnx(model({ opset: 9, inputs, initializers, nodes })).compile();
    expectTensor(program.run({ pairs: [[1, 2]] }).y, [[-1, -2]]);
  });

  test('an output may be an outer name, and come twice', () => {
    const branches = {
      then_branch: body([], [], ['x', 'x']),
      else_branch: body([], unary('Neg'), ['t', 't']),
    };
    const program = load([node('If', ['flag'], ['y', 'z'], branches)], ['y', 'z']).compile();
    for (const flag of [true, false]) {
      for (const output of Object.values(program.run({ x: [3], flag })))
        expectTensor(output, [flag ? 3 : -3]);
    }
  });

  test('what does not fit is refused', () => {
    refuses([branch('flag', 'y', unary('Neg'), unary('IsNaN'))], 'dtype', 'float32 or bool');
    refuses([branch('flag', ['y', 'z'], unary('Neg'), unary('Neg'))], 'format', 'then_branch');
    refuses([branch('flag', 'y', unary('Conv'), unary('LSTM'))], 'graph', 'Conv, LSTM');
    refuses(
      [branch('flag', 'y', [node('Neg', ['y'], 't')], unary('Neg'))],
      'format',
      "'y' is used before",
    );
    const program = load([branch('x', 'y', unary('Neg'), unary('Neg'))]).compile();
    expectError(() => program.run({ x: [1] }), 'dtype', 'the condition');
  });

  test('branches nest 16 deep', () => {
    const nest = (depth, output) =>
      depth === 0
        ? node('Neg', ['x'], output)
        : branch('flag', output, [nest(depth - 1, 't')], unary('Abs'));
    expectTensor(
      load([nest(16, 'y')])
        .compile()
        .run({ x: [2], flag: true }).y,
      [-2],
    );
    refuses([nest(17, 'y')], 'format', 'nested more than 16 deep');
  });
});

const loop = ([most, condition, ...carried], outputs, nodes, results) =>
  node('Loop', [most, condition, ...carried], outputs, {
    body: body(['trip', 'go', ...carried.map((_, at) => `in${at}`)], nodes, results),
  });

describe('Loop', () => {
  test('carries values, and stacks those of each trip', () => {
    expectNoLeak(() => {
      const nodes = [node('Add', ['in0', 'x'], 'sum')];
      const outputs = ['y', 'sums', 'trips'];
      const graph = load(
        [loop(['count', 'flag', 'x'], outputs, nodes, ['go', 'sum', 'sum', 'trip'])],
        outputs,
      );
      expect(outputs.map((name) => graph.node(name).shape)).toEqual([[null], [null, null], [null]]);
      const program = graph.compile();
      const twice = program.run({ x: [1, 2], count: 2, flag: true });
      expectTensor(twice.y, [3, 6]);
      expectTensor(twice.sums, [
        [2, 4],
        [3, 6],
      ]);
      expectTensor(twice.trips, [0n, 1n]);
      for (const never of [
        { count: 0, flag: true },
        { count: -1, flag: true },
        { count: 2, flag: false },
      ]) {
        const { y, sums } = program.run({ x: [5], ...never });
        expect([y.toArray(), sums.shape]).toEqual([[5], [0, 0]]);
      }
    });
  });

  test('ends when its condition fails, and a carried value may change its size and rank', () => {
    const nodes = [
      node('Concat', ['in0', 'x'], 'longer', { axis: 0 }),
      node('Unsqueeze', ['in1', '[0]'], 'deeper'),
      node('Less', ['trip', 'count'], 'more'),
    ];
    const graph = load(
      [loop(['', '', 'x', 'x'], ['y', 'z'], nodes, ['more', 'longer', 'deeper'])],
      ['y', 'z'],
    );
    const { y, z } = graph.compile().run({ x: [7], count: 1 });
    expect([y.toArray(), z.toArray()]).toEqual([[7, 7, 7], [[[7]]]]);
  });

  test('a stack of no trips has the sizes that its body declares', () => {
    const stackOf = (shape) => {
      const results = ['go', 'in0', valueInfo('same', 'float32', shape)];
      const nodes = [loop(['count', '', 'x'], ['', 'y'], [node('Neg', ['in0'], 'same')], results)];
      return load(nodes)
        .compile()
        .run({ x: [1, 2], count: 0 }).y.shape;
    };
    expect([[2], ['n'], [5, 5]].map(stackOf)).toEqual([
      [0, 2],
      [0, 0],
      [0, 0],
    ]);
  });

  test('a body may declare the number of its trip as a vector', () => {
    const trips = body(
      [valueInfo('trip', 'int64', [1]), 'go'],
      [node('Gather', ['x', 'trip'], 't')],
      ['go', 't'],
    );
    const program = load([node('Loop', ['count', ''], 'y', { body: trips })]).compile();
    expectTensor(program.run({ x: [4, 5, 6], count: 2 }).y, [[4], [5]]);
  });

  test('a stack of unlike shapes is an error', () => {
    const grow = [node('Concat', ['in0', 'x'], 'longer', { axis: 0 })];
    const graph = load([loop(['count', '', 'x'], ['', 'y'], grow, ['go', 'longer', 'longer'])]);
    const program = graph.compile();
    expectError(() => program.run({ x: [1], count: 2 }), 'shape', 'loop');
  });

  test('an endless one is an error, alone or nested', () => {
    const counter = (most, output) =>
      loop([most, '', '0'], output, [node('Add', ['in0', '1'], 'n')], ['go', 'n']);
    const counted = load([counter('count', 'y')]).compile();
    expectTensor(counted.run({ count: 100_000 }).y, 100_000n);
    const endless = load([counter('', 'y')]);
    expectError(() => scope(() => endless.compile().run({})), 'graph', 'endless', '100000 trips');

    const idle = loop(['count', '', 'in0'], 'same', [], ['go', 'in0']);
    const nested = load([loop(['count', '', 'x'], 'y', [idle], ['go', 'same'])]).compile();
    expectError(() => nested.run({ x: [1], count: 2000 }), 'graph', '1000000 with those within');
    expectTensor(nested.run({ x: [1], count: 20 }).y, [1]);
  });
});

describe('sequences', () => {
  const empty = node('SequenceEmpty', [], 'none');
  const collect = (position, attrs) => [
    empty,
    loop(
      ['count', '', 'none'],
      'list',
      [node('SequenceInsert', ['in0', 'trip', position], 'more')],
      ['go', 'more'],
    ),
    node('ConcatFromSequence', ['list'], 'y', attrs),
  ];
  const stacked = { axis: 0, new_axis: 1 };

  test('grow at the end, or at a position', () => {
    expectNoLeak(() => {
      expectTensor(load(collect('', stacked)).compile().run({ count: 3 }).y, [0n, 1n, 2n], 'int64');
      expectTensor(load(collect('0', stacked)).compile().run({ count: 3 }).y, [2n, 1n, 0n]);
    });
  });

  test('appending does not copy what is there', () => {
    // Copying would move 200 GB.
    const { y } = load(collect('', stacked)).compile().run({ count: 70_000 });
    expect(y.data().at(-1)).toBe(69_999n);
  });

  test('join along any axis, old or new', () => {
    const pair = (attrs) => [
      empty,
      node('Neg', ['x'], 'minus'),
      node('SequenceInsert', ['none', 'x'], 'one'),
      node('SequenceInsert', ['one', 'minus', 'count'], 'two'),
      node('ConcatFromSequence', ['two'], 'y', attrs),
    ];
    const run = (attrs, count) =>
      load(pair(attrs))
        .compile()
        .run({ x: [1, 2], count }).y;
    expectTensor(run({ axis: 0 }, 1), [1, 2, -1, -2]);
    expectTensor(run({ axis: -1, new_axis: 1 }, -1), [
      [-1, 1],
      [-2, 2],
    ]);
    expectError(() => scope(() => run({ axis: 0 }, 2)), 'index', 'position');
  });

  test('are no tensors, and an empty one cannot be joined', () => {
    refuses([empty, node('Neg', ['none'], 'y')], 'format', "'none' is a sequence");
    refuses([node('SequenceEmpty', [], 'y')], 'format', "'y' is a sequence");
    refuses([node('ConcatFromSequence', ['x'], 'y', { axis: 0 })], 'format', 'needs a sequence');
    const program = load(collect('', stacked)).compile();
    expectError(() => program.run({ count: 0 }), 'shape', 'the sequence is empty');
  });
});

// Last, since a registration is for good.
test("a caller's bridge takes the place of the loader's own op", () => {
  registerBridge('onnx', 'If', (graph, { outputs }) => graph.constant(outputs[0], [4]));
  const graph = load([branch('flag', 'y', unary('Conv'), unary('Neg'))]);
  expectTensor(graph.compile().run({}).y, [4]);
});
