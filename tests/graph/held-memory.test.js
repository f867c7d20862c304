// What programs hold during and between runs.
import { beforeAll, describe, expect, test } from '@jest/globals';
import * as strew from 'strew';
import { expectNoLeak, expectTensor } from '../support/expect.js';
import { graphOf, opsOf, withRoomFor } from './support.js';

const { add, arange, compile, full, gather, grad, memory, mul, scope, sum, tensor, zeros } = strew;

beforeAll(() => strew.init());

const N = 20_000;
const TABLE_BYTES = 4 * N;
const values = Float32Array.from({ length: N }, (_, at) => at % 7);
const idsOf = (length) => Int32Array.from({ length }, (_, at) => at);

/** How many tables' worth stay after a call at each of 32 lengths, all of which agree with eager. */
function tablesKept(fn) {
  return scope(() => {
    const [x, f] = [tensor(values), compile(fn)];
    const before = memory().bytes;
    for (let length = 1; length <= 32; length++) {
      const errorOf = (a, b) => strew.max(strew.mul(strew.sub(a, b), strew.sub(a, b))).item();
      expect(scope(() => errorOf(f(x, idsOf(length)), fn(x, idsOf(length))))).toBe(0);
    }
    return (memory().bytes - before) / TABLE_BYTES;
  });
}

describe('a compiled function', () => {
  const loss = (i) => (t) => add(sum(mul(t, t)), sum(gather(t, i)));
  let outside;
  beforeAll(() => {
    outside = tensor(values);
  });

  test.each([
    ['the gradient of a sum', (x, i) => grad(loss(i))(x)[0]],
    ['a product with ones', (x) => add(x, mul(full([N], 1), outside))],
    ['the gradient of an unused argument', (x, i) => grad(() => sum(gather(x, i)))(x)[0]],
    [
      'the gradient of a mean and a maximum',
      (x) => grad((t) => mul(strew.mean(t), strew.max(t)))(x)[0],
    ],
    [
      'the gradient of a scatter',
      (x, i) => grad((t) => sum(strew.scatter(t, arange(N), mul(t, sum(i)))))(x)[0],
    ],
    ['zeros', (x, i) => strew.scatter(zeros([N]), i, gather(x, i))],
    ['full, and what is computed from it', (x, i) => mul(x, strew.exp(full([N], i.length / 9)))],
    ['arange', (x) => add(gather(x, arange(N)), arange(N, { dtype: 'float32' }))],
    ['a broadcast', (x) => mul(x, strew.reshape(add(full([200, 1], 1), arange(100)), [-1]))],
    ['an update of zeros', (x) => add(x, strew.scatterInPlace(zeros([N]), [1], [2]))],
    ['an array that it closes over', (x) => add(x, values)],
    ['what it computes from a table that it closes over', (_, i) => gather(strew.sqrt(outside), i)],
    ['a gradient at a table that it closes over', (_, i) => grad(loss(i))(outside)[0]],
  ])('keeps no table for %s', (_, fn) => {
    expect(tablesKept(fn)).toBeLessThan(0.25);
  });

  test('holds nothing that its result does not need', () => {
    const f = compile((x) => add(x, sum(mul(tensor(values), 2))));
    const before = memory().bytes;
    scope(() => void f([1]));
    expect(memory().bytes - before).toBeLessThan(100);
    f.dispose();
  });

  test('copies no table that it closes over, while that is updated between calls', async () => {
    const table = tensor(values);
    const f = compile((i) => sum(gather(table, i)));
    await withRoomFor(TABLE_BYTES / 10, () => {
      for (let length = 1; length <= 32; length++) {
        strew.scatterInPlace(table, [0], [length]);
        expect(scope(() => f(new Int32Array(length)).item())).toBe(length * length);
      }
    });
    f.dispose();
    table.dispose();
  });

  test('copies no table that it reads and then updates itself', async () => {
    const table = tensor(values);
    const f = compile((i) => {
      const rows = gather(table, i);
      strew.scatterInPlace(table, i, add(rows, 1));
      return sum(rows);
    });
    await withRoomFor(TABLE_BYTES / 10, () => {
      expect([0, 1, 2].map(() => scope(() => f([1, 2]).item()))).toEqual([3, 5, 7]);
    });
    f.dispose();
    table.dispose();
  });

  test('holds one copy of an array that many ops read, and sees it change between them', async () => {
    const array = values.slice();
    const f = compile((i) => {
      let total = tensor([0]);
      for (let turn = 0; turn < 20; turn++) {
        array[N - 1] = turn < 10 ? 1 : 100;
        total = add(total, gather(array, i));
      }
      return total;
    });
    await withRoomFor(3.5 * TABLE_BYTES, () => scope(() => expectTensor(f([N - 1]), [1010])));
    f.dispose();
  });
});

describe('folding', () => {
  const graphWith = (build) => {
    const g = graphOf({ x: [[1]] }, { column: [full([200, 1], 2)], row: [full([100], 3)] });
    g.op('mul', ['column', 'row'], 'outer');
    build(g);
    return g;
  };

  test.each([
    ['a broadcast', () => {}, ['mul']],
    ['what is as large', (g) => g.op('neg', 'outer', 'outer'), ['mul', 'neg']],
    ['a repeated input', (g) => g.op('concat', Array(100).fill('column'), 'outer'), ['concat']],
  ])('leaves %s to each run', (_, build, steps) => {
    expectNoLeak(() => {
      const g = graphWith(build);
      g.op('add', ['outer', 'x'], 'y');
      const before = memory().bytes;
      const program = g.compile({ outputs: ['y', 'outer'] });
      expect(memory().bytes).toBe(before);
      const { y, outer } = program.run({ x: [1] });
      expect([y.size, new Set(strew.sub(y, outer).data())]).toEqual([N, new Set([1])]);
      expect(program.explain().flatMap(({ label }) => label.split('+'))).toHaveLength(
        steps.length + 1,
      );
    });
  });

  test('goes through an expansion to a result that is small again', () => {
    const g = graphWith((g) => g.op('sum', 'outer', 'total'));
    g.op('add', ['total', 'x'], 'y');
    const program = g.compile({ outputs: ['y'] });
    expectTensor(program.run({ x: [1] }).y, [6 * N + 1]);
    expect(opsOf(program)).toEqual(['add']);
  });

  test('leaves a scatter that expands to each run', () => {
    const g = graphOf({}, { table: [[[1], [2]]], ids: [[1, 0, 1], 'int32'] });
    g.op('gather', ['table', 'ids'], 'rows');
    g.op('segmentReduce', ['rows', 'ids'], 'y', { count: N });
    const program = g.compile({ outputs: ['y'] });
    expect([...program.run().y.data().slice(0, 3)]).toEqual([1, 4, 0]);
    expect(opsOf(program)).toEqual(['segmentReduce']);
  });

  test("leaves ONNX's ConstantOfShape and Range to each run", () => {
    const g = graphOf({}, { shape: [[N], 'int64'], zero: [0], one: [1], limit: [N] });
    g.convert('onnx', { type: 'ConstantOfShape', inputs: ['shape'], outputs: ['a'] });
    g.convert('onnx', { type: 'Range', inputs: ['zero', 'limit', 'one'], outputs: ['b'] });
    const before = memory().bytes;
    const program = g.compile({ outputs: ['a', 'b'] });
    expect(memory().bytes - before).toBeLessThan(100);
    const { a, b } = program.run();
    expect([a.size, b.data().at(-1)]).toEqual([N, N - 1]);
  });
});
