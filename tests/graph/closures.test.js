// A compiled function gives what the function itself would give now, whatever it closes over or keeps.
import { beforeAll, describe, expect, test } from '@jest/globals';
import * as strew from 'strew';
import { Adam } from 'strew/optim';
import { SEED, seededRandom } from '../support/draw.js';
import { expectError, expectNoLeak, expectTensor, toPlain } from '../support/expect.js';

const { add, compile, gather, grad, keep, mul, neg, scope, sub, sum, tensor, zeros } = strew;

beforeAll(() => strew.init());

describe('a training loop', () => {
  const slopeAt = (w, x) => grad((v) => sum(strew.pow(sub(v, x), 2)))(w)[0];
  const loops = {
    'that closes over its weights': (w, adam) => {
      const slope = compile((x) => slopeAt(w, x));
      return () => adam.step(slope([3]));
    },
    'that reaches them through this': (w, adam) => {
      const model = {
        w,
        slope: compile(function (x) {
          return slopeAt(this.w, x);
        }),
      };
      return () => adam.step(model.slope([3]));
    },
    'that steps its optimiser within the compiled function': (w, adam) => {
      const step = compile((x) => adam.step(slopeAt(w, x)));
      return () => step([3]);
    },
  };
  test.each(Object.keys(loops))('%s finds the minimum', (name) => {
    expectNoLeak(() => {
      const w = zeros([1]);
      const step = loops[name](w, new Adam(w, { rate: 0.1 }));
      for (let turn = 0; turn < 300; turn++) scope(() => void step());
      expect(w.item()).toBeCloseTo(3, 3);
    });
  });
});

test('a seed that it closes over gives new values when it changes', () => {
  let seed = 0;
  const draw = () => strew.random([4], { seed: seed++ });
  const f = compile(draw);
  const compiled = [f(), f(), f()].map(toPlain);
  seed = 0;
  expect(compiled).toEqual([draw(), draw(), draw()].map(toPlain));
});

describe('state', () => {
  test('in a variable goes on from call to call, if it is returned or kept', () => {
    let [returned, kept] = [zeros([1]), zeros([1])];
    const f = compile((x) => {
      const old = kept;
      kept = keep(sub(kept, x));
      old.dispose();
      returned = add(returned, x);
      return returned;
    });
    expect([1, 2, 3].map(() => [f([1]).item(), kept.item()])).toEqual([
      [1, -1],
      [2, -2],
      [3, -3],
    ]);
  });

  test('that is neither returned nor kept is an error that says so', () => {
    let state = zeros([1]);
    const f = compile((x) => {
      state = add(state, x);
      return neg(state);
    });
    expectTensor(f([2]), [-2]);
    expectError(() => f([3]), 'disposed', 'add', 'returns or keeps');
  });

  test.each([
    ['tensors alone', () => ({})],
    ['an array of numbers too', () => ({ ids: [0, 1] })],
  ])('in an argument that holds %s reaches the caller', (_, others) => {
    const state = { ...others(), total: zeros([1]), calls: 0, log: [], spare: true };
    const f = compile((own, x) => {
      own.total = add(own.total, mul(x, ++own.calls));
      own.log.push('called');
      own.same = own.ids;
      delete own.spare;
    });
    for (const x of [[1], [10]]) f(state, x);
    const { total, ...rest } = state;
    expectTensor(total, [21]);
    expect(rest).toEqual({ ...others(), calls: 2, log: ['called', 'called'], same: others().ids });
    expect(state.same).toBe(state.ids);
  });

  test('that was kept before fn threw has its values', () => {
    let kept;
    const f = compile((x) => {
      kept = keep(neg(x));
      throw new RangeError('mine');
    });
    expect(() => f([1])).toThrow(RangeError);
    expectTensor(kept, [-1]);
  });

  test('of a call whose program fails is disposed, and what came before is intact', () => {
    const table = tensor([5, 6]);
    let kept;
    const f = compile((ids) => {
      kept = keep(gather(table, ids));
    });
    expectNoLeak(() => expectError(() => f([2]), 'index', 'indices[0] is 2'));
    expectError(() => kept.data(), 'disposed', 'the call succeeds');
    f([1]);
    expectTensor(kept, [6]);
  });

  test('of an async call can be used once that is done', async () => {
    let state = zeros([1]);
    const f = compile((x) => {
      state = add(state, x);
      return state;
    });
    let running;
    scope(() => {
      running = f.async([1]);
    });
    expectError(() => state.data(), 'graph', 'await');
    await expect(f.async([5])).rejects.toThrow('await');
    await running;
    expectTensor(await f.async([1]), [2]);
  });
});

test('an op sees the values that a tensor had when fn called it', () => {
  const [table, array] = [tensor([1, 2]), [1, 2]];
  const f = compile(() => {
    const before = [neg(table), neg(array)];
    table.set(Float32Array.of(3, 4));
    array[0]++;
    const temporary = tensor([7]);
    const used = neg(temporary);
    temporary.dispose();
    return [...before, neg(table), neg(array), used];
  });
  expect(f().map((t) => t.toArray())).toEqual([[-1, -2], [-1, -2], [-3, -4], [-2, -2], [-7]]);
});

describe('random programs whose surroundings change between calls', () => {
  const ROWS = 4;

  /** What a program can read and change. Small whole numbers keep every result exact. */
  function worldOf(seed) {
    const random = seededRandom(seed);
    const below = (limit) => Math.floor(random() * limit);
    const list = (length = ROWS) => Array.from({ length }, () => below(ROWS));
    const world = {
      below,
      list,
      tensors: [0, 1, 2].map(() => tensor(list())),
      arrays: [list(), Float32Array.from(list())],
      ids: Int32Array.from(list()),
      numbers: [1, 2],
      state: tensor(list()),
    };
    return world;
  }

  const changes = [
    (w) => w.tensors[w.below(3)].set(w.list()),
    (w) => strew.scatterInPlace(w.tensors[w.below(3)], [w.below(ROWS)], [w.below(9)]),
    (w) => w.tensors.splice(w.below(3), 1, tensor(w.list()))[0].dispose(),
    (w) => w.tensors.reverse(),
    (w) => w.arrays[w.below(2)].fill(w.below(9), w.below(ROWS)),
    (w) => w.ids.fill(w.below(ROWS), w.below(ROWS)),
    (w) => Object.assign(w, { ids: w.list(1 + w.below(6)) }),
    (w) => w.numbers.splice(w.below(2), 1, w.below(4)),
    () => {},
  ];

  /** Each takes the world, two earlier values and a choice, and gives a tensor of ROWS elements. */
  const statements = [
    (_, a, b) => add(a, b),
    (_, a, b) => strew.maximum(neg(a), b),
    (w, a, _, k) => mul(a, w.numbers[k % 2]),
    (w, a, _, k) => sub(a, w.tensors[k % 3]),
    (w, a, _, k) => add(a, w.arrays[k % 2]),
    (w, _, __, k) => mul(w.tensors[k % 3], w.arrays[k % 2]),
    (w, a) => strew.segmentReduce(gather(a, w.ids), w.ids, ROWS),
    (w, a, b) => (w.numbers[0] > 1 ? neg(a) : sub(b, a)),
    (w, a) => strew.pow(strew.clip(a, -3, 3), 1 + (w.numbers[1] % 2)),
    (w, a, _, k) => grad((t) => sum(mul(mul(t, t), strew.clip(a, -9, 9))))(w.tensors[k % 3])[0],
    (_, a, b) => (sum(a).item() > 0 ? neg(b) : add(a, 1)),
    (w, a, _, k) => {
      strew.scatterInPlace(w.tensors[k % 3], [k % ROWS], gather(strew.clip(a, -9, 9), [0]));
      return neg(a);
    },
    (w, a, _, k) => {
      w.arrays[k % 2][k % ROWS] += 1;
      return add(a, w.arrays[k % 2]);
    },
    (w, a) => {
      const old = w.state;
      w.state = keep(strew.clip(add(old, a), -9, 9));
      old.dispose();
      return neg(w.state);
    },
  ];

  function functionOf(program, world) {
    return (x) => {
      const values = [x];
      for (const [statement, a, b, k] of program) {
        const result = statements[statement](world, values[a], values[b], k);
        values.push(strew.clip(result, -99, 99));
      }
      return [values.at(-1), values[values.length >> 1]];
    };
  }

  /** Everything that twelve calls give, and what they leave in the world. */
  function history(seed, program, wrap) {
    const world = worldOf(seed);
    const f = wrap(functionOf(program, world));
    const seen = [];
    for (let call = 0; call < 12; call++) {
      const x = world.list();
      const results = f(call % 3 ? tensor(x) : x);
      seen.push([...results, ...world.tensors, world.state].map(toPlain));
      changes[world.below(changes.length)](world);
    }
    world.state.dispose();
    return seen;
  }

  test('give the bits of eager calls', () => {
    for (let seed = SEED * 1e6; seed < SEED * 1e6 + 200; seed++) {
      const { below } = scope(() => ({ below: worldOf(-seed).below }));
      const program = Array.from({ length: 1 + below(12) }, (_, at) => [
        below(statements.length),
        below(at + 1),
        below(at + 1),
        below(12),
      ]);
      expectNoLeak(() => {
        const expected = history(seed, program, (fn) => fn);
        expect([seed, history(seed, program, compile)]).toEqual([seed, expected]);
      });
    }
  });
});
