// Runs random programs interpreted and then as generated code. This file runs in browsers too.
import * as strew from 'strew';
import { drawProgram } from './programs.js';
import { watchGeneratedCode } from './watch.js';

/** A region is compiled once it has done enough work, which for some takes this many runs. */
const MOST_WARM_UP_RUNS = 600;

/** The results' bits, with all NaNs alike; or the error. */
function outcomeOf(call) {
  try {
    return strew.scope(() =>
      call().map((x) => ({ type: `${x.dtype} [${x.shape}]`, values: x.data() })),
    );
  } catch (error) {
    if (!(error instanceof strew.StrewError)) throw error;
    return `${error.code}: ${error.message}`;
  }
}

function differenceOf(actual, expected) {
  if (typeof actual === 'string' || typeof expected === 'string')
    return actual === expected ? undefined : `${actual} instead of ${expected}`;
  for (const [slot, { type, values }] of expected.entries()) {
    if (actual[slot].type !== type) return `${actual[slot].type} instead of ${type}`;
    const at = values.findIndex((value, at) => !Object.is(value, actual[slot].values[at]));
    if (at >= 0)
      return `result ${slot}, ${type}, has ${actual[slot].values[at]} at ${at}, not ${values[at]}`;
  }
  return undefined;
}

const says = (f, words) => f.explain().some(({ reason }) => reason.includes(words));

function digestOf(outcome) {
  let digest = 0;
  const text = typeof outcome === 'string' ? outcome : outcome.map(({ values }) => values).join();
  for (let at = 0; at < text.length; at++)
    digest = (Math.imul(digest, 31) + text.charCodeAt(at)) | 0;
  return digest;
}

function checkProgram(seed, watch, report, { checksWrites, grows }) {
  const { run, checkedIndices, between } = drawProgram(seed);
  const compare = (what, actual, expected) => {
    const difference = differenceOf(actual, expected);
    if (difference) report.faults.push(`seed ${seed}, ${what}: ${difference}`);
  };
  // A new program's first run is interpreted, unless that run alone repays compiling. The few such
  // programs have nothing to be compared with, and are not counted as generated.
  const interpreted = () => outcomeOf(strew.compile(run));
  const callsBefore = watch.calls;
  const expected = interpreted();
  report.digest = (report.digest + digestOf(expected)) | 0;
  if (typeof expected === 'string' || watch.calls !== callsBefore) return;

  // Later runs would write the same bytes to the same places, so the first is the one to watch.
  const f = strew.compile(run);
  for (let runs = 0; runs < MOST_WARM_UP_RUNS; runs++) {
    watch.checksWrites = checksWrites && watch.calls === callsBefore;
    strew.scope(() => void f());
    if (runs % 8 === 0 && !says(f, 'too little work')) break;
  }
  watch.checksWrites = false;
  if (grows) strew.zeros([strew.memory().heapBytes / 4 + 1]).dispose();
  compare('results', outcomeOf(f), expected);
  if (!says(f, 'generated code')) return;
  report.generated++;

  for (const { ids, bad } of checkedIndices.filter(({ ids }) => ids.size > 0)) {
    const good = strew.tensor(ids);
    const spoilt = strew.scatter(strew.reshape(ids, [-1]), [between(0, ids.size - 1)], [bad]);
    ids.set(spoilt);
    const outcome = outcomeOf(f);
    compare('a bad index', outcome, interpreted());
    if (String(outcome).startsWith('index')) report.refusals++;
    ids.set(good);
  }
  compare('results after errors', outcomeOf(f), expected);
}

/** Takes every free block below 2 GiB, so that what is allocated next lies above it. */
function fillLowerHalfOfHeap() {
  strew.zeros([2 ** 29]);
  for (let count = 0; count < 2000; count++) strew.zeros([1024]);
}

/**
 * `place` is 'watched', where every write is checked; 'growing', where the heap grows between runs;
 * or 'high', above 2 GiB. The report's `digest` covers the interpreted results.
 */
export async function compareWithInterpreter({ firstSeed, count, place, threads = 1 }) {
  await strew.init({ threads });
  const watch = watchGeneratedCode();
  const report = { faults: [], generated: 0, refusals: 0, digest: 0 };
  strew.scope(() => {
    if (place === 'high') fillLowerHalfOfHeap();
    for (let at = 0; at < count; at++) {
      const options = {
        checksWrites: place === 'watched',
        grows: place === 'growing' && at % 8 === 0 && at < 40,
      };
      strew.scope(() => checkProgram(firstSeed + at, watch, report, options));
      for (const fault of watch.faults.splice(0))
        report.faults.push(`seed ${firstSeed + at}: ${fault}`);
    }
  });
  return { ...report, calls: watch.calls, highestAddress: watch.highestAddress };
}
