// Ops whose shapes depend on values, and their kin, in graphs.
import { beforeAll, expect, test } from '@jest/globals';
import { compile, init, mul, neg, nonzero, repeat, tensor, unique } from 'strew';
import { expectError, expectTensor } from '../support/expect.js';
import { graphOf, runFor } from './support.js';

beforeAll(() => init());

const THREE = ['values', 'inverse', 'counts'];
const GRID = { bins: 4, range: [0, 1] };

test.each([
  ['unique', { x: [[2, 3]] }, {}, [[null], [2, 3], [null]]],
  ['unique', { x: [[5, 3]] }, { axis: 0 }, [[null, 3], [5], [null]]],
  ['nonzero', { x: [[2, null]] }, {}, [[null, 2]]],
  ['repeat', { x: [[2, 3]], counts: [[2], 'int32'] }, {}, [[null, 3]]],
  [
    'topk',
    { x: [[2, null]] },
    { k: 3 },
    [
      [2, 3],
      [2, 3],
    ],
  ],
  ['histogram', { x: [[null, 2]] }, GRID, [[4, 4]]],
  ['histogram', { x: [[null, null]] }, GRID, [null]],
  ['histogram', { x: [[null, null]] }, { ...GRID, bins: [4, 5] }, [[4, 5]]],
])('%s of %j with %j has shapes %j', (op, inputs, attrs, shapes) => {
  const g = graphOf(inputs);
  const outputs = THREE.slice(0, shapes.length);
  g.op(op, Object.keys(inputs), outputs, attrs);
  expect(outputs.map((name) => g.node(name).shape)).toEqual(shapes);
});

test('one program follows feeds whose values change, and whose shapes do not', async () => {
  const g = graphOf({ x: [[4]] }, { one: [1] });
  g.op('unique', ['x'], THREE);
  g.op('repeat', ['values', 'counts'], 'sorted');
  g.op('add', ['values', 'one'], 'raised');
  g.op('nonzero', ['raised'], 'places');
  g.op('gatherNd', ['raised', 'places'], 'kept');
  g.op('cumsum', ['kept'], 'totals');
  const program = g.compile({ outputs: ['sorted', 'totals'] });
  const runs = [
    [
      [3, 1, 3, 1],
      [2, 6],
    ],
    [
      [4, 3, 2, 1],
      [2, 5, 9, 14],
    ],
    [[-1, -1, -1, -1], []],
    [
      [5, -1, 5, 0],
      [1, 7],
    ],
  ];
  for (const [x, totals] of [...runs, ...runs]) {
    for (const results of [program.run({ x }), await program.runAsync({ x })]) {
      expectTensor(results.sorted, x.toSorted());
      expectTensor(results.totals, totals);
    }
  }
});

test('a size that no longer fits is an error of that run alone', () => {
  const g = graphOf({ counts: [[2], 'int32'] }, { x: [[5, 7]] });
  g.op('repeat', ['x', 'counts'], 'rows');
  g.op('topk', ['rows'], ['best', 'at'], { k: 2 });
  const program = g.compile({ outputs: ['best'] });
  expectTensor(program.run({ counts: [2, 1] }).best, [7, 5]);
  expectError(() => program.run({ counts: [0, 1] }), 'shape', 'topk: k is 2');
  expectError(() => program.run({ counts: [-1, 4] }), 'argument', 'repeat: counts[0] is -1');
  expectTensor(program.run({ counts: [0, 3] }).best, [7, 7]);
});

test('constants, and a k that is a node', () => {
  const g = graphOf({ k: [[], 'int32'] }, { x: [[4, 9, 4, 1]] });
  g.op('unique', ['x'], THREE);
  g.op('topk', ['values'], ['best', 'at'], { k: 'k' });
  expectTensor(runFor(g, 'best', { k: 2 }), [9, 4]);
  expectTensor(runFor(g, 'counts', {}), [1, 2, 1]);
});

test('a histogram takes its weights from a node', () => {
  const g = graphOf({ x: [[null]], w: [[null]] });
  g.op('histogram', ['x'], 'y', { bins: 2, range: [-0, 0.5], weights: 'w', reduce: 'mean' });
  expectTensor(runFor(g, 'y', { x: [0, 0.1, 0.5], w: [1, 2, 5] }), [1.5, 5]);
});

test.each([
  ['unique', (x) => unique(x).values],
  ['nonzero', (x) => nonzero(x)],
  ['repeat', (x) => repeat(x, [1, 2])],
  ['repeat by one count', (x) => repeat(x, 2)],
])('%s works within compile, whatever size each call gives it', (_, op) => {
  const fn = (x) => neg(op(mul(x, 2)));
  const f = compile(fn);
  for (const values of [
    [1, 2],
    [0, 0],
  ])
    expectTensor(f(tensor(values)), fn(tensor(values)).toArray());
});
