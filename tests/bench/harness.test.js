// The harness's own promises. Nothing here asserts a time.
import { Worker } from 'node:worker_threads';
import { runNode } from '../support/child.js';
import { describeShared } from '../support/shared.js';
import { peerEntry, Unsupported } from './contenders/unsupported.js';
import { compileFusedLoops } from './fused-loops.js';
import { mismatch } from './harness/check.js';
import { lowerQuartile } from './harness/race.js';
import { runSuite } from './harness/suite.js';
import { Trial } from './harness/trial.js';
import { runInNode } from './hosts/node.js';
import { parseOptions } from './options.js';
import { analysed } from './report/ratios.js';
import { renderOverview } from './report/render.js';
import { narrowJob } from './workloads/narrow/index.js';

/** Races the jobs with their counts multiplied by `more.factor`, and gives `[name, ...outcomes]` for each. */
async function smallJobs(args, more) {
  const options = { ...parseOptions([...args, '--rounds', '1']), ...more };
  const { rows } = await runInNode(options, () => {}, more.factor);
  const outcomeOf = ({ status, reason }) => (reason ? `${status}: ${reason}` : status);
  return rows.map(({ name, results }) => [name, ...Object.values(results).map(outcomeOf)]);
}

describe('every job', () => {
  // The harness compares each contender with the loop's first result, and again after many calls.
  test("gives its loop's results compiled, eagerly and where no wasm can be compiled", async () => {
    const jobs = await smallJobs(['--only', 'strew,eager,interpreted,loop'], { factor: 0.011 });
    expect(jobs).toHaveLength(28);
    expect(jobs).toEqual(jobs.map(([name]) => [name, 'ok', 'ok', 'ok', 'ok']));
  }, 240_000);

  test('that is narrow runs without the harness', async () => {
    const strew = await import('../../dist/node/index.mjs');
    await strew.init();
    strew.scope(() => {
      const { tensors, run } = narrowJob(strew, 'palette', 0.0001);
      expect(run(tensors).result).toMatchObject({ shape: [150, 4], dtype: 'uint8' });
    });
  });
});

describeShared('limit.c', 'the hand-fused loops', () => {
  test('give the results of six jobs', async () => {
    const fusedWasm = await compileFusedLoops();
    const args = ['--only', 'fused', '--filter', 'narrow'];
    const jobs = await smallJobs(args, { factor: 0.04, fusedWasm });
    const outcomes = jobs.map(([, outcome]) => outcome).filter((text) => !/no loop is/.test(text));
    expect(outcomes).toEqual(Array(6).fill('ok'));
  }, 240_000);
});

test('a figure is the lower quartile of its samples', () => {
  expect(lowerQuartile(Array.from({ length: 21 }, (_, i) => 21 - i))).toBe(6);
  expect(lowerQuartile([3])).toBe(3);
});

test('narrow and wide jobs are summed up apart, and a wrong result counts in no ratio', () => {
  const row = (group, ms, status = 'ok') => ({
    group,
    name: `${ms} ms`,
    results: { strew: { status, ms }, loop: { status: 'ok', ms: 8 } },
  });
  const report = analysed({
    host: 'Host',
    options: { markdown: true },
    contenders: ['strew', 'loop'].map((id) => ({ id, role: id, label: id })),
    rows: [
      row('jobs, narrow', 1),
      row('jobs, narrow', 16),
      row('jobs, narrow', 0.1, 'wrong'),
      row('jobs, wide', 2),
    ],
  });
  expect(report.passed).toBe(false);
  expect(renderOverview([report]).split('\n').slice(2)).toEqual([
    '| narrow jobs: strew vs loop | 2.00× (0.50×) |',
    '| wide jobs: strew vs loop | 4.00× (4.00×) |',
  ]);
});

test.each([
  [['--hosts', 'safari'], /"safari", which is none of chromium, firefox, webkit, node/],
  [['--only', 'baseline'], /needs --baseline/],
  [['--dist', 'docs'], /has no strew\.wasm/],
  [['--rounds', '0'], /not a positive whole number/],
])('the flags %j are refused', (args, message) => {
  expect(() => parseOptions(args)).toThrow(message);
});

describe('the JS loop', () => {
  test('has a worker for each row, which loads nothing else', async () => {
    const workers = [];
    function spawn(onMessage) {
      const worker = new Worker(new URL('./harness/worker.js', import.meta.url));
      const seen = { libraries: [], rows: new Set() };
      workers.push(seen);
      return {
        postMessage(message) {
          const [first] = message.args;
          if (message.method === 'load') seen.libraries.push(first);
          else if (first?.name) seen.rows.add(first.name);
          worker.once('message', onMessage).postMessage(message);
        },
        terminate: () => worker.terminate(),
      };
    }
    const options = {
      only: ['strew', 'loop'],
      threads: 1,
      filter: '^core: scatterNd',
      scale: true,
      urls: { dist: new URL('../../dist/', import.meta.url).href },
    };
    const { rows } = await runSuite(options, { spawn, progress() {}, factor: 0.001 });
    const timed = rows.flatMap((row) => [row, row.larger]);
    expect(timed.map(({ results }) => results.loop.status)).toEqual(Array(4).fill('ok'));
    expect(workers.filter(({ libraries }) => libraries.includes('loop'))).toEqual(
      timed.map(({ name }) => ({ libraries: ['loop'], rows: new Set([name]) })),
    );
  });

  test.each([
    ['loop', false],
    ['strew', true],
  ])('escapes the slowdown of a grown heap: V8 reports it for %s: %s', async (only, isSlowed) => {
    const args = ['--hosts', 'node', '--only', only, '--filter', '^core: gatherGrad'];
    const flags = ['--trace-protector-invalidation'];
    const output = await runNode(new URL('./run.js', import.meta.url), args, { flags });
    expect(output.includes('ArrayBufferDetaching')).toBe(isSlowed);
  });
});

test('a peer is absent from an op that it has no entry for', () => {
  expect(peerEntry({ add: 1 }, 'add')).toBe(1);
  expect(() => peerEntry({ add: 1 }, 'sort')).toThrow(Unsupported);
});

describe('a row with several arrays', () => {
  /** Runs `call` once for its result and twice for time, in a library that counts its tensors. */
  async function trialOf(row, call) {
    const live = new Set();
    const make = (values) => {
      const tensor = { values };
      live.add(tensor);
      return tensor;
    };
    const library = {
      upload: ({ data }) => make(data.slice()),
      download: ({ values }) => values.slice(),
      free: (tensor) => expect(live.delete(tensor)).toBe(true),
    };
    const job = { ...row, data: { x: { data: Int32Array.of(1, 2) } }, indices: {} };
    const trial = new Trial(library, job, { call: ({ x }) => call(x.values, make) });
    await trial.open();
    const result = await trial.result();
    await trial.time(2);
    await trial.close();
    return { result, leaked: live.size };
  }

  test('reads and frees each output', async () => {
    const call = (x, make) => ({ head: make(x.slice(0, 1)), tail: make(x.slice(1)) });
    expect(await trialOf({ outputs: ['head', 'tail'] }, call)).toEqual({
      result: { head: Int32Array.of(1), tail: Int32Array.of(2) },
      leaked: 0,
    });
  });

  test('reads what it updates', async () => {
    expect(await trialOf({ updates: ['x'] }, (x) => void x.reverse())).toEqual({
      result: { x: Int32Array.of(2, 1) },
      leaked: 0,
    });
  });

  test('is wrong if any is, and integers get no tolerance', () => {
    const result = (value, index) => ({
      values: Float32Array.of(value),
      indices: Int32Array.of(index),
    });
    expect(mismatch(result(4e6 + 1, 4e6), result(4e6, 4e6))).toBeUndefined();
    expect(mismatch(result(4e6, 4e6 + 1), result(4e6, 4e6))).toMatch(/^indices: element 0/);
    expect(mismatch(result(1, 0), result(2, 0))).toMatch(/^values: element 0/);
  });
});
