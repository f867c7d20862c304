import { runInNewContext } from 'node:vm';
import * as strew from 'strew';
import { add, gather, memory, scatter, scatterNd, tensor, zeros } from 'strew';
import { OPS } from '../support/calls.js';
import { expectError, expectTensor, toPlain } from '../support/expect.js';
import { validCall } from './valid-calls.js';

beforeAll(() => strew.init());

const isOptions = (value) => Object.getPrototypeOf(value) === Object.prototype;

test('the heap starts small', () => {
  expect(memory().heapBytes).toBeLessThanOrEqual(2 ** 24);
});

describe('sizes', () => {
  const empty = (...shape) => zeros(shape);

  test.each([
    [[65536, 65536]],
    [[2 ** 31, 2 ** 31]],
    [[2 ** 30]],
    [Array(8).fill(2 ** 8)],
    [[2 ** 53]],
  ])('%j is refused at once', (shape) => {
    const { heapBytes } = memory();
    const none = tensor([], { shape: [0, shape.length], dtype: 'int32' });
    for (const call of [
      () => zeros(shape),
      () => strew.full(shape, 1),
      () => scatterNd(none, [], shape),
    ]) {
      expectError(call, 'memory');
    }
    expectError(() => strew.reshape([], shape), 'shape');
    expect(memory().heapBytes).toBe(heapBytes);
  });

  test('an output too large for its small inputs is refused', () => {
    const [column, row, ids] = [zeros([65536, 1]), zeros([1, 65536]), new Int32Array(65536)];
    const [tall, wide, vast] = [empty(65536, 0), empty(0, 65536), empty(2 ** 31 - 1, 0)];
    const hollow = empty(65536, 0, 32768);
    const { heapBytes } = memory();
    expectError(() => add(column, row), 'memory', /^add/);
    expectError(() => gather(row, ids), 'memory', /^gather/);
    expectError(() => strew.matmul(tall, wide), 'memory', /^matmul/);
    expectError(() => strew.sum(hollow, { axes: 1 }), 'memory', /^sum/);
    expectError(() => strew.segmentReduce(row, [0], 65536), 'memory', /^segmentReduce/);
    expectError(() => strew.concat([vast, vast]), 'memory', /^concat/);
    expect(memory().heapBytes).toBe(heapBytes);
  });

  test('an empty tensor with vast axes costs nothing', () => {
    const most = 2 ** 31 - 1;
    const vast = empty(most, 0);
    const { heapBytes } = memory();
    expect(gather(vast, [most - 1]).shape).toEqual([1, 0]);
    expect(strew.transpose(vast).shape).toEqual([0, most]);
    expect(scatter(vast, [7], empty(1, 0), { reduce: 'mean' }).shape).toEqual([most, 0]);
    expect(strew.segmentReduce(empty(1, 0), [7], most, { reduce: 'max' }).shape).toEqual([most, 0]);
    expect(strew.softmax(vast).shape).toEqual([most, 0]);
    expectTensor(strew.sum(add(vast, 1)), 0);
    expectError(() => vast.toArray(), 'memory', /^toArray/);
    expectTensor(empty(0, most), []);
    expect(memory().heapBytes).toBe(heapBytes);
  });

  test('rank 9 is refused, as input and as output', () => {
    const ones = (rank) => Array(rank).fill(1);
    const [x, ids] = [zeros(ones(8)), zeros(ones(2), { dtype: 'int32' })];
    expectError(() => zeros(ones(9)), 'shape', /8/);
    expectError(() => strew.reshape(x, ones(9)), 'shape', /8/);
    expectError(() => strew.reshape(x, ones(100_000)), 'shape', /8/);
    expectError(() => gather(x, ids), 'shape', /8/);
  });
});

describe('arrays', () => {
  test('cyclic and very deep ones are refused', () => {
    const cyclic = [];
    cyclic.push(cyclic);
    const lateCycle = [[1]];
    lateCycle.push(lateCycle);
    const deep = Array.from({ length: 100_000 }).reduce((inner) => [inner], 1);
    for (const data of [cyclic, lateCycle, deep]) {
      expectError(() => tensor(data), 'shape', /^tensor/);
      expectError(() => gather([1], data), 'shape', /^gather/);
    }
  });

  test('small ones that stand for vast ones are refused without being walked', () => {
    const shared = Array.from({ length: 8 }).reduce((inner) => Array(1000).fill(inner), 1);
    expectError(() => tensor(shared), 'memory');
    expectError(() => tensor(Array(2 ** 32 - 1)), 'memory');
  });

  test('those of another realm work', () => {
    const foreign = runInNewContext(
      '({ table: Int16Array.of(5, 6), ids: [[1], [0]], wide: BigInt64Array.of(1n), options: { axis: 0 } })',
    );
    expectTensor(gather(foreign.table, foreign.ids, foreign.options), [[6], [5]], 'int16');
    expectTensor(gather([5, 6], foreign.wide), [6]);
    const wrap = runInNewContext('(x) => ({ list: [x] })');
    expectTensor(strew.scope(() => wrap(tensor(1))).list[0], 1);
  });

  test('shared memory works, and a detached buffer is an error', () => {
    expectTensor(tensor(new Int32Array(new SharedArrayBuffer(8)).fill(3)), [3, 3]);
    const detached = new Float32Array(4);
    structuredClone(detached.buffer, { transfer: [detached.buffer] });
    expectError(() => tensor(detached), 'argument', /detached/);
  });

  test('a typed array that lies about its length cannot write past its tensor', () => {
    const neighbours = [tensor([1, 2]), tensor([1, 2]), tensor([1, 2])];
    neighbours[1].dispose();
    const liar = Object.defineProperty(new Float32Array(4096).fill(9), 'length', { value: 2 });
    expectResultOrStrewError(() => tensor(liar).dispose());
    for (const i of [0, 2]) expectTensor(neighbours[i], [1, 2]);
  });
});

function expectResultOrStrewError(call) {
  try {
    strew.scope(() => void call());
  } catch (error) {
    if (!(error instanceof strew.StrewError)) throw error;
  }
}

describe('getters that run in the middle of a call', () => {
  /** `target`, whose property `key` runs `effect` whenever it is read. */
  function trapped(target, key, effect) {
    const value = target[key];
    const get = () => {
      effect();
      return value;
    };
    return Object.defineProperty(target, key, { get, enumerable: true });
  }

  /** Grows the heap on its first call. */
  function grower() {
    const { heapBytes } = memory();
    return () => {
      if (memory().heapBytes === heapBytes) zeros([heapBytes], { dtype: 'uint8' }).dispose();
    };
  }

  test.each([
    ['data', (effect) => tensor(trapped([10, 20], 1, effect))],
    ['indices', (effect) => gather([20, 10], trapped([1, 0], 1, effect))],
    ['a shape', (effect) => scatterNd([[0], [1]], [10, 20], trapped([2], 0, effect))],
    ['options', (effect) => gather([20, 10], [1, 0], trapped({ axis: 0 }, 'axis', effect))],
  ])('may grow the heap, or call ops, from %s', (_, call) => {
    const { heapBytes } = memory();
    expectTensor(call(grower()), [10, 20]);
    expect(memory().heapBytes).toBeGreaterThan(heapBytes);
    const otherOp = () => scatter(zeros([3, 2, 2]), [1], zeros([3, 1, 2]), { axis: 1 });
    expectTensor(call(otherOp), [10, 20]);
  });

  test('may dispose an argument', () => {
    for (const call of [
      (x, effect) => gather(x, trapped([1], 0, effect)),
      (x, effect) => gather(x, [1], trapped({ axis: 0 }, 'axis', effect)),
    ]) {
      const x = tensor([10, 20]);
      const replace = () => {
        x.dispose();
        tensor([66, 66]);
      };
      expect(() => call(x, replace)).toThrow(expect.objectContaining({ code: 'disposed' }));
    }
  });

  test('may throw, and nothing leaks', () => {
    const failure = new Error('mine');
    const updates = trapped([1], 0, () => {
      throw failure;
    });
    const before = memory().tensors;
    expect(() => scatter([1, 2], [0], updates)).toThrow(failure);
    expect(memory().tensors).toBe(before);
  });

  test('a copy from data() outlives heap growth', () => {
    const data = tensor([1, 2]).data();
    grower()();
    expect([...data]).toEqual([1, 2]);
  });
});

describe('options', () => {
  test('a misspelt name or value is named, with the right ones', () => {
    expectError(() => gather([1], [0], { axes: 0 }), 'argument', /axes/, /axis/);
    expectError(() => gather([1], [0], { bounds: 'wrap' }), 'argument', /wrap/, /fromEnd/);
    expectError(() => scatter([1], [0], [1], { reduce: 'add' }), 'argument', /add/, /sum/);
    expectError(() => scatter([1], [0], [1], { reduce: '__proto__' }), 'argument', /__proto__/);
    expectError(() => scatter([1], [0], [1], { includeSelf: 'no' }), 'argument', /includeSelf/);
    expectError(() => tensor(1, { type: 'int32' }), 'argument', /type/, /dtype/);
    expectError(() => gather([[1]], [0], 1), 'argument', /^gather/);
    expectError(() => zeros([1], 'int32'), 'argument', /^zeros/);
  });

  test('names are plain text, and reach no prototype', () => {
    const parsed = JSON.parse('{ "__proto__": { "axis": 1 } }');
    expectError(() => gather([[1]], [0], parsed), 'argument', "unknown option '__proto__'");
    for (const name of ['constructor', '<b>{}%s</b>']) {
      expectError(() => gather([1], [0], { [name]: 1 }), 'argument', `'${name}'`);
      expectError(() => gather([1], [0], { bounds: name }), 'argument', `'${name}'`);
      expectError(() => strew.cast([1], name), 'dtype', `'${name}'`);
    }
  });

  test('undefined means the default', () => {
    expectTensor(gather([5, 6], [1], { axis: undefined, bounds: undefined }), [6]);
  });
});

describe.each(OPS)('%s', (op) => {
  test('refuses each disposed argument, and misspelt options', () => {
    const count = validCall(strew, op, 1).tensors.size;
    for (let i = 0; i < count; i++) {
      const { args, tensors } = validCall(strew, op, 1);
      [...tensors.values()][i].dispose();
      expectError(() => strew[op](...args), 'disposed', `${op}:`);
    }
    const { args } = validCall(strew, op, 1);
    if (isOptions(args.at(-1))) {
      expectError(
        () => strew[op](...args.with(-1, { ...args.at(-1), misspelt: 1 })),
        'argument',
        `${op}:`,
        'misspelt',
      );
    }
  });

  test('gives a result or a StrewError for any value in any place', () => {
    const junk = [
      ...[undefined, null, NaN, -1, 0.5, 9, 2 ** 32, -(2 ** 53), 1n << 70n, true, '1', Symbol('s')],
      ...[
        [],
        [-1],
        [[0]],
        [null],
        [1, 'a'],
        [2 ** 32],
        {},
        Object.create(null),
        () => 1,
        new Date(0),
      ],
      ...[new DataView(new ArrayBuffer(4))],
      ...[
        tensor(1),
        tensor([1n]),
        tensor([[true]]),
        zeros([0]),
        zeros([2, 1, 3], { dtype: 'int8' }),
      ],
    ];
    for (let seed = 1; seed <= 3; seed++) {
      const { args, tensors } = validCall(strew, op, seed);
      const before = memory().tensors;
      for (const value of junk) {
        const variants = args.map((_, i) => args.with(i, value));
        for (const key of isOptions(args.at(-1)) ? Object.keys(args.at(-1)) : []) {
          variants.push(args.with(-1, { ...args.at(-1), [key]: value }));
        }
        for (const variant of variants) expectResultOrStrewError(() => strew[op](...variant));
      }
      expect(memory().tensors).toBe(before);
      if (op === 'scatterInPlace') continue;
      for (const [plain, t] of tensors) expect(toPlain(t)).toEqual(plain);
    }
  });
});
