import { beforeAll, expect, test } from '@jest/globals';
import { init, memory, scope, zeros } from 'strew';
import { expectError, expectTensor } from '../support/expect.js';
import { counting, graphOf, opsOf, runFor } from './support.js';

beforeAll(() => init());

test.each([
  ['add', { a: [[null, 1]], b: [[4]] }, {}, [null, 4]],
  ['add', { a: [[null]], b: [[4]] }, {}, [4]],
  ['add', { a: [], b: [[4]] }, {}, null],
  ['matmul', { a: [[null, 3]], b: [[null, 5]] }, {}, [null, 5]],
  ['reshape', { a: [[null, 6]] }, { shape: [0, 2, -1] }, [null, 2, 3]],
  ['sum', { a: [[null, 6]] }, { axes: 0 }, [6]],
  ['gatherNd', { a: [[2, 6]], i: [[5, null], 'int32'] }, {}, null],
  ['scatter', { a: [[2, 6]], i: [null, 'int32'], u: [] }, {}, [2, 6]],
  ['scatterNd', { i: [null, 'int32'], u: [] }, { shape: [7] }, [7]],
  ['segmentReduce', { a: [[null, 6]], i: [[null], 'int32'] }, { count: 3 }, [3, 6]],
  ['reshape', { a: [[6]], shape: [[2], 'int32'] }, {}, [null, null]],
  ['reshape', { a: [[6]], shape: [[null], 'int32'] }, {}, null],
])('%s of %j with %j has shape %j', (op, inputs, attrs, shape) => {
  const g = graphOf(inputs);
  g.op(op, Object.keys(inputs), 'y', attrs);
  expect(g.node('y').shape).toEqual(shape);
});

test('a mistake shows when its node is added if it can, and else at the run', () => {
  const g = graphOf({ known: [[3]], open: [[null]], any: [] }, { c: [[1, 2]] });
  expectError(() => g.op('add', ['known', 'c'], 'y'), 'shape', 'y_op_1');
  expectError(() => g.op('gather', ['c', 'any'], 'y'), 'dtype', 'y_op_1');
  g.op('add', ['open', 'c'], 'y');
  const program = g.compile({ outputs: ['y'] });
  expectError(() => program.run({ open: [1, 2, 3] }), 'shape', 'y_op_1: add');
  expectTensor(program.run({ open: [1] }).y, [2, 3]);
});

test('a shape that is constant, or computed from constants, resolves early', () => {
  const g = graphOf({ x: [[6]] }, { shape: [[1, 3], 'int32'], one: [[1, 0], 'int32'] });
  expectError(() => g.op('reshape', ['x', 'shape'], 'y'), 'shape', 'y_op_1');
  g.op('add', ['shape', 'one'], 'wider');
  g.op('reshape', ['x', 'wider'], 'y');
  expect(g.node('y').shape).toEqual([2, 3]);
  const program = g.compile({ outputs: ['y'] });
  program.run({ x: counting([6]) });
  expect(opsOf(program)).toEqual(['reshape']);
});

test('later steps follow a shape whose values change while the feeds keep their shapes', () => {
  const g = graphOf({ x: [[6]], shape: [[2], 'int32'] });
  g.op('neg', 'shape', 'shape');
  g.op('reshape', ['x', 'shape'], 'y');
  g.op('sum', 'y', 'y', { axes: 1 });
  const program = g.compile({ outputs: ['y'] });
  const run = (shape) => program.run({ x: [1, 2, 3, 4, 5, 6], shape }).y;
  for (let round = 0; round < 2; round++) {
    expectTensor(run([-2, -3]), [6, 15]);
    expectTensor(run([-2, -3]), [6, 15]);
    expectTensor(run([1, -2]), [3, 7, 11]);
    expectError(() => run([-4, -2]), 'shape', 'y_op_1');
  }
});

test('a count may be read from a node', () => {
  const g = graphOf({ values: [[null]], ids: [[null], 'int32'] }, { one: [1, 'int32'] });
  g.op('max', 'ids', 'count');
  g.op('add', ['count', 'one'], 'count');
  g.op('segmentReduce', ['values', 'ids'], 'y', { count: 'count' });
  expectTensor(runFor(g, 'y', { values: [1, 2, 4], ids: [2, 0, 2] }), [2, 0, 5]);
});

test('the most negative int64 is no size', () => {
  const g = graphOf({ x: [[2]], shape: [[1], 'int64'] });
  g.op('reshape', ['x', 'shape'], 'y');
  expectError(() => runFor(g, 'y', { x: [1, 2], shape: [-(2n ** 63n)] }), 'shape', 'negative');
});

test('the cache of plans stays right and bounded over many shapes', () => {
  const g = graphOf({ x: [[null]] }, { one: [1] });
  for (let i = 0; i < 30; i++) g.op('add', ['x', 'one'], 'x');
  g.op('sum', 'x', 'x');
  const program = g.compile({ outputs: ['x'] });
  const total = (length) => scope(() => program.run({ x: zeros([length]) }).x.item());
  for (let length = 0; length < 20; length++) total(length);
  const { heapBytes } = memory();
  for (let length = 0; length < 2000; length++) {
    expect([total(length), total(3)]).toEqual([30 * length, 90]);
  }
  expect(memory().heapBytes).toBe(heapBytes);
});
