import {
  add,
  gather,
  info,
  init,
  keep,
  memory,
  reshape,
  scatterInPlace,
  scope,
  segmentReduce,
  tensor,
  zeros,
} from 'strew';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';

test('a call before init is an init error', () => {
  expect(() => tensor(1)).toThrow(expect.objectContaining({ code: 'init' }));
});

describe('after init', () => {
  beforeAll(() => Promise.all([init(), init()]));

  const expectDisposed = (t) => expectError(() => t.data(), 'disposed');

  test('info() names the tuned path', () => {
    expect(info()).toEqual({ simd: 'WASM', threads: 1, webgpu: null });
  });

  test('another init() keeps the tensors', async () => {
    const x = tensor([1, 2]);
    await init();
    expectTensor(add(x, x), [2, 4]);
  });

  test('memory() counts tensors and their bytes', () => {
    const before = memory();
    const x = zeros([1024], { dtype: 'float16' });
    expect(memory()).toMatchObject({ tensors: before.tensors + 1, bytes: before.bytes + 2048 });
    expect(memory().heapBytes).toBeGreaterThan(memory().bytes);
    x.dispose();
    expect(memory()).toEqual({ ...before, gpuBytes: 0 });
  });

  test('disposing twice is harmless, even after the storage has a new owner', () => {
    const x = tensor([1, 2]);
    x.dispose();
    const y = tensor([3, 4]);
    x.dispose();
    expectTensor(y, [3, 4]);
    expectDisposed(x);
  });

  test('`using` frees a tensor', () => {
    const x = tensor(1);
    x[Symbol.dispose ?? Symbol.for('nodejs.dispose')]();
    expectDisposed(x);
  });

  test('reshape shares storage, which lives as long as either tensor', () => {
    const x = tensor([1, 2]);
    const { bytes } = memory();
    const column = reshape(x, [2, 1]);
    expect(memory().bytes).toBe(bytes);
    x.dispose();
    expectTensor(column, [[1], [2]]);
  });

  test('a reused index tensor’s cache is counted, and goes when the tensor changes', () => {
    const [rows, ids] = [
      zeros([4000, 64]),
      tensor(BigInt64Array.from({ length: 4000 }, (_, i) => BigInt(i % 7))),
    ];
    const { bytes } = memory();
    const use = () => segmentReduce(rows, ids, 7, { reduce: 'max' }).dispose();
    use();
    use();
    const cached = memory().bytes - bytes;
    expect(cached).toBeGreaterThan(0);
    expect(cached).toBeLessThanOrEqual(16 * ids.size);
    use();
    expect(memory().bytes).toBe(bytes + cached);
    scatterInPlace(ids, [0], [1]);
    expect(memory().bytes).toBe(bytes);
  });

  test('plain arguments leave no tensor behind', () => {
    const before = memory().tensors;
    add(gather([1, 2, 3], [0, 2]), 1);
    expect(memory().tensors).toBe(before + 2);
  });

  describe('scope', () => {
    test('frees what is not returned, also within arrays and plain objects', () => {
      let dropped;
      const { list, nested, note } = scope(() => {
        dropped = tensor(0);
        return { list: [tensor(1)], nested: { deep: [{ x: tensor(2) }] }, note: 'text' };
      });
      expect([list[0].item(), nested.deep[0].x.item(), note]).toEqual([1, 2, 'text']);
      expectDisposed(dropped);
    });

    test('hands what it returns to the scope around it', () => {
      expectNoLeak(() =>
        expectTensor(
          scope(() => tensor(1)),
          1,
        ),
      );
    });

    test('does not adopt an older tensor that an inner scope returns', () => {
      const x = tensor(1);
      scope(() => void scope(() => x));
      expectTensor(x, 1);
    });

    test('keep saves a tensor from every scope around it', () => {
      let kept;
      scope(() => {
        scope(() => {
          kept = keep(tensor(5));
        });
      });
      expectTensor(kept, 5);
    });

    test('frees on throw, and passes the error on', () => {
      const failure = new RangeError('mine');
      const before = memory().tensors;
      const fail = () => {
        tensor(1);
        throw failure;
      };
      expect(() => scope(fail)).toThrow(failure);
      expect(memory().tensors).toBe(before);
    });

    test('allows a tensor to be disposed inside it', () => {
      expectNoLeak(() => {
        tensor(1).dispose();
        tensor(2);
      });
    });

    test('returns a value with a cycle, or one nested very deeply', () => {
      const result = scope(() => {
        const root = { x: tensor(1) };
        let chain = root;
        for (let depth = 0; depth < 50_000; depth++) chain = [chain];
        root.chain = chain;
        return { chain, first: () => root.x };
      });
      expectTensor(result.first(), 1);
    });

    test('refuses an async function, and what is no function', () => {
      expectError(() => scope(async () => tensor(1)), 'argument', /^scope/, /sync/);
      expectError(() => scope(() => Promise.resolve(tensor(1))), 'argument', /^scope/);
      expectError(() => scope(3), 'argument', /^scope/);
    });
  });
});
