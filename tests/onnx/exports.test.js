// Message passing and bags in the forms that exporters write them.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { init, scope, tensor } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { counting, opsOf, withRoomFor } from '../graph/support.js';
import { expectError, expectTensor } from '../support/expect.js';
import { EDGES, FORMS, feedsFor, formOf, NODES, WIDTH } from './exports.js';
import { model, node, valueInfo } from './writer.js';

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
