import { init, memory } from 'strew';
import { VectorIndex } from 'strew/search';
import { runForJson } from '../support/child.js';
import { range, recallOf, source } from './data.js';

beforeAll(() => init());

const made = [];
afterEach(() => {
  for (const index of made.splice(0)) index.dispose();
});

function indexOf(rows, options) {
  const index = new VectorIndex({ width: rows[0].length, ...options });
  index.add(range(rows.length), rows);
  made.push(index);
  return index;
}

const changing = (draw, change) => (count) => draw(count).map(change);

describe('the recall that it reports holds for new queries', () => {
  test.each([
    ['noise', 6000, source(24), {}, {}],
    ['noise, at a low target', 6000, source(24), { metric: 'l2' }, { recall: 0.6 }],
    ['clumps', 8000, source(48, { clumps: 300, spread: 0.9 }), {}, { recall: 0.9 }],
    ['tight clumps', 6000, source(16, { clumps: 8, spread: 0.01 }), { metric: 'l2', bits: 32 }, {}],
    ['few rows', 300, source(16), { bits: 16 }, { recall: 0.8 }],
    ['few rows in each list', 3000, source(32), {}, { lists: 600, recall: 0.8 }],
    ['4 bits', 5000, source(32, { clumps: 50 }), { bits: 4 }, { recall: 0.9 }],
    [
      'dot products of uneven lengths',
      5000,
      changing(source(16), (row, i) => row.map((value) => value * (1 + (i % 7)))),
      { metric: 'dot' },
      {},
    ],
    [
      'points far from the origin',
      5000,
      changing(source(2), (row) => row.map((value) => value + 3000)),
      { metric: 'l2', bits: 32 },
      {},
    ],
  ])('%s', async (_, count, draw, settings, options) => {
    const index = indexOf(draw(count), settings);
    const queries = draw(1500);
    const exact = index.search(queries, 10);
    const { lists, probes, recall } = await index.cluster(options);
    expect(recall).toBeGreaterThanOrEqual(options.recall ?? 0.95);
    expect(probes).toBeLessThan(0.7 * lists);
    const found = recallOf(index.search(queries, 10), exact);
    expect(found).toBeGreaterThan(recall - 0.02);
    // A figure from few rows is lowered on purpose.
    expect(found).toBeLessThan(recall + (count < 1000 ? 0.08 : 0.025));
    const valuesOf = (results) => results.map(({ values }) => values);
    expect(valuesOf(index.search(queries.slice(0, 20), 10, { probes: 1e6 }))).toEqual(
      valuesOf(exact.slice(0, 20)),
    );
  });
});

test.each([
  ['l2', 2, 32],
  ['cosine', 4, 8],
  ['l2', 12, 4],
  ['dot', 12, 16],
])('the recall by %s holds if each vector is there %i times', async (metric, copies, bits) => {
  const draw = source(16);
  const distinct = draw(4800 / copies);
  const index = indexOf(
    range(copies).flatMap(() => distinct),
    { metric, bits },
  );
  const queries = draw(1500);
  // Copies tie, so any of them will do.
  const search = () =>
    index.search(queries, 10).map(({ ids }) => ({ ids: ids.map((id) => id % distinct.length) }));
  const exact = search();
  const { lists, probes, recall } = await index.cluster({ recall: 0.9 });
  expect(probes).toBeLessThan(0.7 * lists);
  expect(recallOf(search(), exact)).toBeGreaterThan(recall - 0.02);
});

test('rows that are added afterwards join the list that their own query reads first', async () => {
  const draw = source(20, { clumps: 30, spread: 0.5 });
  const index = indexOf(draw(2000), { bits: 32 });
  await index.cluster();
  const later = draw(1000);
  index.add(range(1000, 2000), later);
  const found = index.search(later, 1, { probes: 1 }).filter(({ ids }, i) => ids[0] === 2000 + i);
  expect(found.length).toBeGreaterThan(995);
});

test.each([
  ['one row', [[1, 2]], {}],
  ['a list for each row', source(2)(40), { lists: 40 }],
  ['equal rows', range(500).map(() => [1, 2]), {}],
  ['zero rows', range(500).map(() => [0, 0]), {}],
  ['huge rows', source(2)(500).map((row) => row.map((value) => value * 7e37)), {}],
  ['tiny rows', source(2)(500).map((row) => row.map((value) => value * 1e-40)), {}],
])('it loses nothing of %s', async (_, rows, options) => {
  for (const metric of ['cosine', 'dot', 'l2']) {
    const index = indexOf(rows, { metric, bits: 32 });
    await index.cluster(options);
    const { ids } = VectorIndex.load(index.save()).search([3, -3], 1000);
    expect(ids.sort((a, b) => a - b)).toEqual(range(rows.length));
  }
});

test('an empty index, and a recall of 1, stay exact', async () => {
  expect(await new VectorIndex({ width: 4 }).cluster()).toEqual({ lists: 1, probes: 1, recall: 1 });
  const index = indexOf(source(4)(900));
  expect(await index.cluster({ recall: 1 })).toEqual({ lists: 60, probes: 60, recall: 1 });
  expect(await index.cluster({ lists: 1 })).toEqual({ lists: 1, probes: 1, recall: 1 });
});

test('the seed decides the lists, and the thread count does not', async () => {
  const script = new URL('./digest.js', import.meta.url);
  const runs = [
    [1, 0],
    [3, 0],
    [1, 1],
  ].map((args) => runForJson(script, args.map(String)));
  const [one, three, other] = await Promise.all(runs);
  expect([one.threads, three.threads]).toEqual([1, 3]);
  expect(three.digest).toBe(one.digest);
  expect(other.digest).not.toBe(one.digest);
});

describe('while it works', () => {
  const draw = source(16, { clumps: 40, spread: 0.7 });
  const rows = draw(5000);

  test('other tasks run, and progress rises to 1', async () => {
    const events = [];
    const ticker = setInterval(() => events.push('tick'), 0);
    await indexOf(rows).cluster({ onProgress: (share) => events.push(share) });
    clearInterval(ticker);
    const shares = events.filter((event) => event !== 'tick');
    expect(shares.length).toBeGreaterThan(1);
    expect(shares).toEqual(shares.toSorted((a, b) => a - b));
    expect(shares.indexOf(1)).toBe(shares.length - 1);
    expect(events.slice(events.indexOf(shares[0]))).toContain('tick');
  });

  test.each([0, 1])('an abort at a share of %d changes nothing', async (when) => {
    const index = indexOf(rows);
    await index.cluster({ lists: 10 });
    const [before, { bytes }] = [index.save(), memory()];
    const controller = new AbortController();
    const onProgress = (share) => share >= when && controller.abort('enough');
    await expect(index.cluster({ onProgress, signal: controller.signal })).rejects.toBe('enough');
    await expect(index.cluster({ signal: controller.signal })).rejects.toBe('enough');
    const fails = () => JSON.parse('');
    await expect(index.cluster({ onProgress: fails })).rejects.toThrow('JSON');
    expect(Buffer.compare(index.save(), before)).toBe(0);
    expect(memory().bytes).toBeLessThanOrEqual(bytes);
    expect(await index.cluster()).toMatchObject({ lists: 141 });
  });

  test.each([0, 700, 5000])('rows can be added, and %i removed, at each pause', async (removed) => {
    const index = indexOf(rows, { bits: 32 });
    const held = new Map(rows.entries());
    let next = rows.length;
    const onProgress = () => {
      const gone = [...held.keys()].slice(0, removed);
      index.remove(gone);
      for (const id of gone) held.delete(id);
      for (const vector of draw(next < 9000 ? 500 : 1)) {
        index.add(next, vector);
        held.set(next++, vector);
      }
      expect(index.search(held.get(next - 1), 1).ids).toEqual([next - 1]);
    };
    await index.cluster({ onProgress });
    expect(index.size).toBe(held.size);
    const found = index.search([...held.values()], 1, { probes: 2 });
    expect(found.map(({ ids }) => ids[0])).toEqual([...held.keys()]);
  });

  test('a second call is refused, and disposal ends the first', async () => {
    const index = indexOf(rows);
    const first = index.cluster({ onProgress: () => index.dispose() });
    await expect(index.cluster()).rejects.toThrow('an earlier call has not finished');
    await expect(first).rejects.toMatchObject({ code: 'disposed' });
  });
});

test.each([
  [{ recall: 0 }, 'recall is 0'],
  [{ recall: 95 }, 'at most 1'],
  [{ lists: 11 }, 'at most the number of rows, 10'],
  [{ lists: 1.5 }, 'lists is 1.5'],
  [{ seed: 'a' }, "seed is 'a'"],
  [{ onProgress: 1 }, 'a function'],
  [{ signal: {} }, 'an AbortSignal'],
  [{ probes: 1 }, "unknown option 'probes'"],
])('%j is refused', async (options, message) => {
  await expect(indexOf(source(2)(10)).cluster(options)).rejects.toThrow(message);
});
