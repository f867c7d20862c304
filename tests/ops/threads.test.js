import { runForJson } from '../support/child.js';

const SCRIPT = new URL('./thread-digests.js', import.meta.url);

// Each child also shows that idle workers let Node exit: `runForJson` waits for that.
test('large results have the same bits at 1, 2 and 3 threads, on first and later use', async () => {
  const runs = await Promise.all([1, 2, 3].map((threads) => runForJson(SCRIPT, [`${threads}`])));
  expect(runs.map((run) => run.threads)).toEqual([1, 2, 3]);

  const firstUses = Object.entries(runs[0].digests).map(([name, [first]]) => [name, first]);
  expect(firstUses.length).toBeGreaterThan(50);
  const expected = Object.fromEntries(
    firstUses.map(([name, first]) => [name, [first, first, first]]),
  );
  for (const run of runs) expect(run.digests).toEqual(expected);
}, 240_000);
