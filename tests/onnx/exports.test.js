// Message passing and bags in the forms that exporters write them.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { init, scope, tensor, zeros } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { counting, opsOf, withRoomFor } from '../graph/support.js';
import { expectError, expectTensor } from '../support/expect.js';
import { EDGES, FORMS, feedsFor, formOf, NODES, WIDTH } from './exports.js';
import { integers, model, node, valueInfo } from './writer.js';

beforeAll(() => init());

describe.each(Object.entries(FORMS))('%s', (_, { nodes, fused, expected }) => {
  test('gives the right rows, and never holds the gathered ones', async () => {
    const program = formOf(nodes).compile();
    const feeds = feedsFor();
    // A quarter of the gathered rows' size.
    const { y } = await withRoomFor(EDGES * WIDTH, () => program.run(feeds));
    expect(y.data()).toEqual(scope(() => expected(feeds)).data());
    expect(opsOf(program)).toContain(fused);
  });

  test('fails on a bad index as it would unfused', () => {
    const graph = formOf(nodes);
    const apart = graph.compile({ outputs: graph.nodes().map(({ name }) => name) });
    const program = graph.compile();
    for (const end of ['from', 'to']) {
      if (end === 'to' && fused === 'embeddingBag') continue;
      const feeds = feedsFor();
      const bad = feeds[end].data().fill(BigInt(NODES), 5);
      let message;
      try {
        apart.run({ ...feeds, [end]: bad });
      } catch (error) {
        message = error.message;
      }
      expect(message).toContain(`is ${NODES}`);
      expectError(() => program.run({ ...feeds, [end]: bad }), 'index', message);
    }
  });
});

describe('indices that Expand repeats', () => {
  const load = (axis) =>
    loadOnnx(
      model({
        inputs: [valueInfo('x'), valueInfo('ids', 'int64'), valueInfo('updates')],
        nodes: [
          node('Shape', ['updates'], 'shape'),
          node('Expand', ['ids', 'shape'], 'spread'),
          node('ScatterElements', ['x', 'spread', 'updates'], 'y', { axis, reduction: 'add' }),
        ],
      }),
    );

  test.each([
    ['whole rows', 0, [3, 2], [[2], [-1]]],
    ['part of each row', 0, [3, 4], [[2], [0]]],
    ['another axis', 1, [2, 2], [[1], [0]]],
    ['a row of indices', 0, [3, 2], [[2, 0]]],
    ['indices of lower rank', 0, [3, 2], [2, 0]],
    ['one index', 0, [3, 2], [[1]]],
  ])('%s', (_, axis, shape, ids) => {
    const graph = load(axis);
    const feeds = {
      x: counting(shape),
      ids,
      updates: [
        [10, 20],
        [30, 40],
      ],
    };
    const expected = graph.compile({ outputs: ['y', 'spread'] }).run(feeds).y;
    expectTensor(graph.compile().run(feeds).y, expected.toArray());
  });

  test('are never made, even with no gather before the scatter', async () => {
    const ids = tensor(new BigInt64Array(EDGES), { shape: [EDGES, 1] });
    const feeds = {
      x: counting([2, WIDTH]),
      ids,
      updates: tensor(new Float32Array(EDGES * WIDTH).fill(1), { shape: [EDGES, WIDTH] }),
    };
    const { y } = await withRoomFor(EDGES * WIDTH, () => load(0).compile().run(feeds));
    expect(y.data().slice(WIDTH - 1, WIDTH + 1)).toEqual(Float32Array.of(EDGES + WIDTH - 1, WIDTH));
  });
});

describe('coordinates that only look like whole slices', () => {
  const list = (values) => integers(`[${values}]`, values);
  const column = (source, from, to, name) => [
    node('Reshape', [source, `[${from}]`], `${name} source`),
    node('Expand', [`${name} source`, to], `${name} grid`),
    node('Reshape', [`${name} grid`, '[-1,1]'], name),
  ];
  function scatterAdd(lists, inputs, nodes, columns) {
    const file = model({
      inputs,
      initializers: [[0, 1], [-1, 1], [-1], ...lists].map(list),
      nodes: [
        ...nodes,
        node('Concat', columns, 'cells', { axis: 1 }),
        node('Reshape', ['updates', '[-1]'], 'flat'),
        node('ScatterND', ['x', 'cells', 'flat'], 'y', { reduction: 'add' }),
      ],
    });
    return loadOnnx(file).compile();
  }

  test('an axis that is counted over another grid', () => {
    const program = scatterAdd(
      [
        [2, 1, 1],
        [1, 2, 1],
        [1, 1, 2],
        [2, 2, 2],
        [1, 2, 4],
      ],
      [valueInfo('x', 'float32', [2, 2, 2]), valueInfo('ids', 'int64', [2]), valueInfo('updates')],
      [
        ...column('ids', [2, 1, 1], '[2,2,2]', 'a'),
        ...column('[0,1]', [1, 2, 1], '[1,2,4]', 'b'),
        ...column('[0,1]', [1, 1, 2], '[2,2,2]', 'c'),
      ],
      ['a', 'b', 'c'],
    );
    const { y } = program.run({
      x: zeros([2, 2, 2]),
      ids: [0, 1],
      updates: [1, 2, 3, 4, 5, 6, 7, 8],
    });
    expect(y.data()).toEqual(Float32Array.of(4, 6, 0, 0, 0, 0, 12, 14));
  });

  test('one id that is repeated for every row', () => {
    const program = scatterAdd(
      [[1, 2]],
      [
        valueInfo('x', 'float32', [3, 2]),
        valueInfo('ids', 'int64', ['k']),
        valueInfo('updates', 'float32', ['n', 2]),
      ],
      [
        node('Shape', ['updates'], 'shape'),
        ...column('ids', [-1, 1], 'shape', 'a'),
        ...column('[0,1]', [1, 2], 'shape', 'b'),
      ],
      ['a', 'b'],
    );
    const updates = [
      [1, 2],
      [3, 4],
    ];
    expectTensor(program.run({ x: zeros([3, 2]), ids: [1], updates }).y, [
      [0, 0],
      [4, 6],
      [0, 0],
    ]);
    expectTensor(program.run({ x: zeros([3, 2]), ids: [2, 0], updates }).y, [
      [3, 4],
      [0, 0],
      [1, 2],
    ]);
    expect(program.explain().map(({ op }) => op)).toEqual(['scatter']);
  });
});
