// Races VectorIndex against hnswlib-wasm and native usearch on GloVe, on one thread, in Node.
//   node tests/bench/search/run.js [--rivals hnswlib-16,usearch-i8 | none] [--bits 8] [--lists n]
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { init, memory } from '../../../dist/node/index.mjs';
import { VectorIndex } from '../../../dist/node/search.mjs';
import { installPackages } from '../../../tools/dependencies.js';
import { K, splitGlove, trueNeighbours, WIDTH } from './glove.js';
import { cpuSeconds, RIVALS } from './rivals.js';

const TARGETS = [0.8, 0.9, 0.95];
const MOST_EFFORT = 1024;
const ROUNDS = 3;

async function strew({ rows, count }, { bits, lists }) {
  const before = memory();
  const index = new VectorIndex({ width: WIDTH, bits: Number(bits) });
  const ids = Float64Array.from({ length: count }, (_, row) => row);
  let clustered;
  const seconds = await cpuSeconds(async () => {
    index.add(ids, rows);
    clustered = await index.cluster({ lists: lists && Number(lists) });
  });
  return {
    name: `strew, ${bits} bits, ${clustered.lists} lists`,
    seconds,
    bytes: memory().bytes - before.bytes,
    heapBytes: memory().heapBytes,
    clustered,
    effortName: 'probes',
    searcher: (probes) => (query) => index.search(query, K, { probes }).ids,
  };
}

function recallOf(search, { queries }, truth) {
  let hits = 0;
  for (const [i, query] of queries.entries()) {
    for (const id of search(query)) if (truth[i].includes(Number(id))) hits++;
  }
  return hits / (K * queries.length);
}

/** For each target, the least effort that reaches it, to within 2%; or undefined. */
function tune(contender, data, truth) {
  const recalls = new Map();
  const recallAt = (effort) => {
    if (!recalls.has(effort))
      recalls.set(effort, recallOf(contender.searcher(effort), data, truth));
    return recalls.get(effort);
  };
  let low = 0;
  return TARGETS.map((target) => {
    let high = Math.max(2 * low, 8);
    for (; recallAt(high) < target; high = Math.min(2 * high, MOST_EFFORT)) {
      if (high >= MOST_EFFORT) return undefined;
      low = high;
    }
    while (high - low > Math.max(1, high / 50)) {
      const middle = Math.round((low + high) / 2);
      if (recallAt(middle) < target) low = middle;
      else high = middle;
    }
    return { effort: high, recall: recallAt(high) };
  });
}

/** One query at a time. The contenders take turns, and each keeps its best round. */
async function queriesPerSecond(searches, { queries }) {
  const best = searches.map(() => 0);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [i, search] of searches.entries()) {
      if (!search) continue;
      const seconds = await cpuSeconds(() => queries.forEach((query) => void search(query)));
      best[i] = Math.max(best[i], queries.length / seconds);
    }
  }
  return best;
}

const megabytes = (bytes) => `${(bytes / 1e6).toFixed(0)} MB`;
const times = (ratio) => `${ratio.toFixed(1)}×`;

const { values: options } = parseArgs({
  options: {
    rivals: { type: 'string', default: Object.keys(RIVALS).join() },
    bits: { type: 'string', default: '8' },
    lists: { type: 'string' },
  },
});
const rivals = options.rivals.split(',').filter((name) => name !== 'none');
if (!rivals.every((name) => name in RIVALS)) {
  console.error(`--rivals takes none, or some of ${Object.keys(RIVALS).join()}`);
  process.exit(2);
}
if (rivals.length > 0) await installPackages(dirname(fileURLToPath(import.meta.url)));
await init({ threads: 1 });
const data = await splitGlove();
const ours = await strew(data, options);
const truth = trueNeighbours(data);
const contenders = [ours];
for (const name of rivals) contenders.push(await RIVALS[name](data));

console.log(
  `GloVe: ${data.count} rows of ${WIDTH}, ${data.queries.length} held-out queries, cosine`,
);
for (const { name, seconds, bytes } of contenders) {
  const ratios = `${times(seconds / ours.seconds)} and ${times(bytes / ours.bytes)} strew's`;
  console.log(`${name}: built in ${seconds.toFixed(1)} s, holds ${megabytes(bytes)}; ${ratios}`);
}
const { probes, recall, lists } = ours.clustered;
const found = (effort) => recallOf(ours.searcher(effort), data, truth).toFixed(3);
console.log(`strew's whole heap was ${megabytes(ours.heapBytes)} after building.`);
console.log(`cluster() chose ${probes} probes for a recall of ${recall.toFixed(3)}.`);
console.log(`Against float32, those give ${found(probes)}, and all lists give ${found(lists)}.`);

const exact = ours.searcher(lists);
const [exactRate] = await queriesPerSecond([exact], { queries: data.queries.slice(0, 100) });
console.log(`Scanning all lists answers ${exactRate.toFixed(0)} queries/s.`);

const tunings = contenders.map((contender) => tune(contender, data, truth));
for (const [at, target] of TARGETS.entries()) {
  const tuned = tunings.map((tuning) => tuning[at]);
  const searches = tuned.map((found, i) => found && contenders[i].searcher(found.effort));
  const rates = await queriesPerSecond(searches, data);
  console.log(`\nRecall@${K} of ${target} against float32`);
  for (const [i, { name, effortName }] of contenders.entries()) {
    const figures = tuned[i]
      ? `${effortName} ${tuned[i].effort}, recall ${tuned[i].recall.toFixed(3)}, ` +
        `${rates[i].toFixed(0)} queries/s; strew is ${times(rates[0] / rates[i])}`
      : 'not reached';
    console.log(`  ${name}: ${figures}`);
  }
}
