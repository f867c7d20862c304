import { beforeAll, describe, expect, test } from '@jest/globals';
import { grad, init, memory, scope, sum, tensor, zeros } from 'strew';
import { expectError, expectTensor } from '../support/expect.js';
import { counting, graphOf, opsOf, runFor, withRoomFor } from './support.js';

beforeAll(() => init());

test('dead nodes do not run, and constants are folded', () => {
  const g = graphOf({ x: [[2]], bad: [[1], 'int32'] }, { c: [[1, 4]] });
  expect(g.compile({ outputs: ['x'] }).explain()).toEqual([]);
  g.op('gather', ['x', 'bad'], 'dead');
  g.op('sqrt', 'c', 'root');
  g.op('neg', 'root', 'root');
  g.op('add', ['x', 'root'], 'y');
  const program = g.compile({ outputs: ['y'] });
  expectTensor(program.run({ x: [10, 20], bad: [7] }).y, [9, 18]);
  expect(program.explain()).toEqual([
    {
      ...{ op: 'add', label: 'y_op_1', inputs: ['x', 'root'], outputs: ['y'] },
      ...{ device: 'wasm', reason: expect.any(String) },
    },
  ]);
});

test('a reshape takes no memory', () => {
  const g = graphOf({ x: [[null]] });
  g.op('reshape', 'x', 'y', { shape: [-1, 4] });
  const x = zeros([4000]);
  const { bytes } = memory();
  expect(runFor(g, 'y', { x }).shape).toEqual([1000, 4]);
  expect(memory().bytes).toBe(bytes);
});

test('a long chain needs room for two intermediates', async () => {
  const g = graphOf({ x: [[null]] }, { one: [1] });
  for (let i = 0; i < 50; i++) g.op('add', ['x', 'one'], 'x');
  const x = zeros([10_000]);
  const y = await withRoomFor(2 * 40_000, () => runFor(g, 'x', { x }));
  expect(new Set(y.data())).toEqual(new Set([50]));
});

test('a program refuses a feed whose gradient it would lose', () => {
  const program = graphOf({ x: [[1]] }).compile({ outputs: ['x'] });
  expectError(() => grad((x) => sum(program.run({ x }).x))([1]), 'graph', 'compile(fn)');
});

describe('fusion', () => {
  const [ROWS, EDGES, WIDTH] = [50, 6000, 32];
  const feeds = () => ({
    x: counting([ROWS, WIDTH]),
    from: Int32Array.from({ length: EDGES }, (_, e) => (e * 7) % ROWS),
    to: Int32Array.from({ length: EDGES }, (_, e) => (e * e) % ROWS),
    w: tensor(
      Float32Array.from({ length: EDGES }, (_, e) => e % 3),
      { shape: [EDGES, 1] },
    ),
  });

  function messages(isWeighted) {
    const g = graphOf({
      x: [[null, WIDTH]],
      from: [[null], 'int32'],
      to: [[null], 'int32'],
      w: [[null, 1]],
    });
    g.op('reshape', 'to', 'column', { shape: [-1, 1] });
    g.op('gather', ['x', 'from'], 'm');
    if (isWeighted) g.op('mul', ['w', 'm'], 'm');
    return g;
  }

  const REDUCTIONS = [
    ['segmentReduce', ['m', 'to'], { count: ROWS, reduce: 'max', fill: -1 }, 'gatherReduce'],
    ['scatter', ['x', 'to', 'm'], {}, 'gatherReduce'],
    ['scatter', ['x', 'to', 'm'], { reduce: 'min', includeSelf: false }, 'gatherReduce'],
    ['scatterNdUpdate', ['x', 'column', 'm'], { reduce: 'sum' }, 'gatherReduce'],
    ['scatterNd', ['column', 'm'], { shape: [ROWS, WIDTH] }, 'gatherReduce'],
    ['gatherGrad', ['m', 'to'], { xShape: [ROWS, WIDTH] }, 'gatherReduce'],
    ['sum', ['m'], { axes: 0 }, 'embeddingBag'],
    ['mean', ['m'], { axes: [-2], keepDims: true }, 'embeddingBag'],
  ];

  describe.each([false, true])('with weights: %s', (isWeighted) => {
    test.each(REDUCTIONS)(
      '%s(%j, %j) never holds the gathered rows',
      async (op, inputs, attrs, fused) => {
        const g = messages(isWeighted);
        g.op(op, inputs, 'y', attrs);
        const given = feeds();
        const apart = g.compile({ outputs: ['y', 'm'] });
        const expected = apart.run(given).y.toArray();
        expect(opsOf(apart)).not.toContain(fused);

        const program = g.compile({ outputs: ['y'] });
        expectTensor(await withRoomFor(EDGES * WIDTH, () => program.run(given).y), expected);
        expect(opsOf(program).filter((name) => name !== 'reshape')).toEqual([fused]);
      },
    );
  });

  test('a fused step shows all its labels and inputs', () => {
    const g = messages(true);
    g.op('segmentReduce', ['m', 'to'], 'y', { count: ROWS });
    const program = g.compile({ outputs: ['y'] });
    program.run(feeds());
    expect(program.explain()).toMatchObject([
      { label: 'm_op_1+m_op_2+y_op_1', inputs: ['x', 'from', 'w', 'to'], outputs: ['y'] },
    ]);
  });

  test('errors keep their label, their bounds and their order', () => {
    const ids = [[null], 'int32'];
    const g = graphOf({ x: [[2]], from: ids, between: ids, to: ids });
    g.op('gather', ['x', 'from'], 'm', { bounds: 'fromEnd' });
    g.op('gather', ['x', 'between'], 'other');
    g.op('segmentReduce', ['m', 'to'], 'y', { count: 2 });
    const program = g.compile({ outputs: ['y', 'other'] });
    const run = (from, between, to) => program.run({ x: [1, 2], from, between, to }).y;
    expectError(() => run([2], [2], [-1]), 'index', 'm_op_1: gather: indices[0] is 2');
    expectError(() => run([-1], [2], [-1]), 'index', 'other_op_1: gather');
    expectError(() => run([-1], [0], [-1]), 'index', 'y_op_1: segmentReduce: ids[0] is -1');
    expectTensor(run([-1], [0], [0]), [2, 0]);
    expect(opsOf(program)).toEqual(['gather', 'gatherReduce']);
  });

  test.each([
    [{ reduce: 'sum' }, [-4, 0], 'gatherReduce'],
    [{ reduce: 'sum', fill: 7 }, [-4, 0], 'fused'],
    [{ reduce: 'max' }, [0, 0], 'fused'],
    [{ reduce: 'mean' }, [-2, 0], 'fused'],
  ])('a skipped gather still gives zeros to %j', (attrs, expected, last) => {
    const g = graphOf({ from: [[3], 'int32'] }, { x: [[-4]], to: [[0, 0, 1], 'int32'] });
    g.op('gather', ['x', 'from'], 'm', { bounds: 'skip' });
    g.op('segmentReduce', ['m', 'to'], 'y', { count: 2, ...attrs });
    const program = g.compile({ outputs: ['y'] });
    expectTensor(program.run({ from: [0, 9, 9] }).y, expected);
    expect(opsOf(program).at(-1)).toBe(last);
  });

  test('a constant gather waits for a reduction that varies', () => {
    const { x, from, to } = feeds();
    const g = graphOf({ to: [[EDGES], 'int32'] }, { x: [x], from: [from] });
    g.op('gather', ['x', 'from'], 'm');
    g.op('segmentReduce', ['m', 'to'], 'y', { count: ROWS });
    const { bytes } = memory();
    const program = g.compile({ outputs: ['y'] });
    expect(memory().bytes).toBe(bytes);
    program.run({ to });
    expect(opsOf(program)).toEqual(['gatherReduce']);
  });

  test.each([
    ['float32', 0.1, 2_000_000],
    ['float16', 60_000, 1000],
  ])('the mean of a long %s bag stays accurate', (dtype, value, length) => {
    const g = graphOf({ ids: [[null], 'int32'] }, { x: [[value], dtype] });
    g.op('gather', ['x', 'ids'], 'm');
    g.op('mean', 'm', 'y');
    const mean = scope(() => runFor(g, 'y', { ids: new Int32Array(length) }).item());
    expect(mean / value).toBeCloseTo(1, 5);
  });
});

test('a run that lacks memory at any point fails cleanly, and the program works on', async () => {
  const g = graphOf({ x: [[null, 16]], ids: [[null], 'int64'] }, { half: [0.5] });
  g.op('gather', ['x', 'ids'], 'm');
  g.op('mul', ['m', 'half'], 'm');
  g.op('scatter', ['x', 'ids', 'm'], 'h', { reduce: 'mean' });
  g.op('gather', ['h', 'ids'], 'm');
  g.op('mean', 'm', 'y', { axes: 0 });
  const program = g.compile({ outputs: ['h', 'y'] });
  const feeds = { x: counting([8, 16]), ids: tensor(new BigInt64Array(300)) };
  const run = () => scope(() => program.run(feeds).y.data());
  const expected = run();
  const outcomes = new Set();
  for (let room = 0; !outcomes.has('ran'); room += 64) {
    await withRoomFor(room, () => {
      const { tensors, bytes } = memory();
      try {
        expect(run()).toEqual(expected);
        outcomes.add('ran');
      } catch (error) {
        expect(error.code).toBe('memory');
        outcomes.add(error.message.split(':')[0]);
      }
      expect(memory()).toMatchObject({ tensors, bytes });
    });
  }
  expect([...outcomes]).toEqual(expect.arrayContaining(['h_op_1']));
});
