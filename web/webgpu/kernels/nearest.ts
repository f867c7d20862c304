// The best rows of a table for each query. A workgroup takes 16 queries along one strip of the
// table, tile by tile, and keeps for each query a sorted list of the best so far. Few scores beat
// the worst of a list, and only those leave the registers. The strips' lists are then merged.
import { Job } from '../job.js';
import type { Storage } from '../storage.js';
import { printedOnce, wgsl } from '../text.js';
import { bits, type Kernel, type KernelArray, type Lanes, search, workgroupSize } from '../wgsl.js';
import { exactSumParams } from './exact-sum.js';
import {
  linesOfRows,
  type Metric,
  queriesPerTile,
  rowsPerTile,
  scoreDeclarations,
  scoreTile,
} from './scores.js';
import { smallest } from './select.js';
import { four, lineStride, tileWork } from './tiles.js';

/** Part of a kernel. It declares the function `name(query, row)`, which a row must pass. */
export interface RowTest extends Pick<Kernel, 'arrays' | 'params'> {
  readonly declarations: string;
  readonly name: string;
  /** About how many turns its loop makes. */
  readonly steps: number;
}

export interface Search {
  readonly queries: number;
  readonly rows: number;
  readonly width: number;
  readonly k: number;
  readonly metric: Metric;
  /** The queries are `a`, and the table is `b`. Both are read as floats, `lanes` at a time. */
  readonly arrays: Kernel['arrays'];
  readonly lanes: Lanes;
  /** Floats that are not 0 for the rows to search. Those of each query are `maskStride` apart. */
  readonly mask: KernelArray | undefined;
  readonly maskStride: number;
  readonly tests: readonly RowTest[];
}

/** A score's key is XORed with this, so that the best is the smallest. */
export const flipFor = (metric: Metric): number => (metric === 'l2' ? 0 : -1);

/** The threads that share the upkeep of one query's list. */
const teamSize = workgroupSize / queriesPerTile;
const workgroupsWanted = 512;
/** A longer list would cost more to keep up than the scores do. Each tile is then just sorted. */
const longestList = 256;
/** The most turns of all its loops that a thread should make, even if every score enters a list. */
const mostTurns = 2 ** 15;
/** The strips are taken in rounds whose lists have up to this many entries, which bounds memory. */
const mostEntries = 2 ** 22;

/**
 * Entrants are the scores that beat the worst of their query's list. Their keys take the place of
 * the table's slice, and `entered` has a bit for each line of four rows that has any.
 * `entrantsBefore` counts those that come before a `key` which stands at `position` in the tile.
 */
const declarations = printedOnce(
  (lanes: Lanes) => `${scoreDeclarations(lanes)}
var<workgroup> worst: array<u32, ${queriesPerTile}>;
var<workgroup> entered: array<atomic<u32>, ${queriesPerTile}>;
fn placeOfEntrants(query: u32, line: u32) -> u32 { return line * ${lineStride} + query; }
fn entrantsBefore(query: u32, lines: u32, key: u32, position: u32) -> u32 {
  var counts = vec4u();
  for (var rest = lines; rest != 0; rest &= rest - 1) {
    let line = firstTrailingBit(rest);
    let keys = slice_b[placeOfEntrants(query, line)];
    let isEarlier = 4 * line + vec4u(0, 1, 2, 3) < vec4(position);
    counts += vec4u((keys < vec4(key)) | ((keys == vec4(key)) & isEarlier));
  }
  return dot(counts, vec4u(1));
}
fn enlist(query: u32, list: u32, rank: u32, pair: vec2u) {
  if (rank < p.kept) { set_lists(list + rank, pair); }
  if (rank == p.kept - 1) { worst[query] = pair.x; }
}`,
);

/** Offers the scores of the thread's query `q` to its list. */
function offer(q: number, hasMask: boolean, tests: readonly string[]): string {
  const maskOf = (lane: number): string =>
    `mask(queries[${q}] * p.maskStride + min(rows[${lane}], p.rows - 1))`;
  const isWanted = `(bitcast<vec4u>(V(${four.map(maskOf)})) << vec4u(1)) != vec4u()`;
  const passes = tests.map((test) => `${test}(queries[${q}], rows[lane])`).join(' && ');
  const testing = `for (var lane = 0; lane < 4; lane++) { enters[lane] = enters[lane] && ${passes}; }`;
  return `if (isQuery[${q}]) {
    let query = 4 * line.x + ${q};
    var enters = isRow & (keys${q} < vec4(worst[query]));
    ${hasMask ? `if (any(enters)) { enters &= ${isWanted}; }` : ''}
    ${tests.length > 0 ? testing : ''}
    if (any(enters)) {
      slice_b[placeOfEntrants(query, line.y)] = select(vec4(SKIPPED), keys${q}, enters);
      atomicOr(&entered[query], 1u << line.y);
    }
  }`;
}

/**
 * Merges the entrants into the list, by moving each pair to its rank in the list's second copy. The
 * pairs that are there already come from earlier rows, so they win ties.
 */
const merge = `
  let lines = atomicLoad(&entered[query]);
  if (lines != 0) {
    for (var at = member; at < p.kept; at += ${teamSize}) {
      let pair = lists(list + at);
      enlist(query, spare, at + entrantsBefore(query, lines, pair.x, 0), pair);
    }
    for (var position = member; position < ${rowsPerTile}; position += ${teamSize}) {
      if (extractBits(lines, position / 4, 1) == 0) { continue; }
      let own = slice_b[placeOfEntrants(query, position / 4)][position % 4];
      if (own == SKIPPED) { continue; }
      let rank = entrantsBefore(query, lines, own, position);
      if (rank >= p.kept) { continue; }
      ${search('0u', 'p.kept', 'key <= own', 'lists(list + middle).x')}
      enlist(query, spare, rank + low, vec2(own, corner.y + position));
    }
    let old = list;
    list = spare;
    spare = old;
  }`;

const body = printedOnce(
  (metric: Metric, hasMask: boolean, ...tests: string[]) => `
    let strip = group / p.queryTiles;
    let firstQuery = group % p.queryTiles * ${queriesPerTile};
    let firstRow = p.firstRow + strip * p.rowsPerStrip;
    let query = localId / ${teamSize};
    let member = localId % ${teamSize};
    let listLength = select(0, p.kept, firstQuery + query < p.queries);
    let home = ((firstQuery + query) * p.strips + strip) * p.kept;
    var list = home;
    var spare = p.entries + home;
    for (var at = member; at < listLength; at += ${teamSize}) { set_lists(home + at, vec2(SKIPPED)); }
    if (member == 0) { worst[query] = SKIPPED; }
    for (var row = firstRow; row < min(p.rows, firstRow + p.rowsPerStrip); row += ${rowsPerTile}) {
      let corner = vec2(firstQuery, row);
      {
        ${scoreTile(metric)}
        storageBarrier();
        workgroupBarrier();
        ${four.map((q) => offer(q, hasMask, tests)).join('')}
      }
      workgroupBarrier();
      ${merge}
      workgroupBarrier();
      if (member == 0) { atomicStore(&entered[query], 0); }
    }
    storageBarrier();
    if (list == home) { return; }
    for (var at = member; at < listLength; at += ${teamSize}) { set_lists(home + at, lists(list + at)); }`,
);

/** The turns that a thread makes for each tile, at worst, in keeping up a list of `kept`. */
const upkeepTurns = (kept: number): number => ((rowsPerTile + kept) / teamSize) * linesOfRows;

/** Those that it makes in testing its four rows for its four queries. */
const testTurns = (tests: readonly RowTest[]): number =>
  16 * tests.reduce((sum, { steps }) => sum + steps, 0);

function tilesPerStripFor({ queries, rows, width, k, tests }: Search): number {
  if (k > longestList) return 1;
  const stripsWanted = Math.ceil(workgroupsWanted / Math.ceil(queries / queriesPerTile));
  const most = Math.floor(mostTurns / (2 * width + upkeepTurns(k) + testTurns(tests)));
  return Math.max(1, Math.min(most, Math.ceil(rows / rowsPerTile / stripsWanted)));
}

/** The lists `[queries, strips, kept]`, for the strips from `firstRow` on. */
function listStrips(
  job: Job,
  search: Search,
  firstRow: number,
  strips: number,
  rowsPerStrip: number,
  kept: number,
): Storage {
  const { queries, rows, width, metric, mask, maskStride, tests } = search;
  const queryTiles = Math.ceil(queries / queriesPerTile);
  const entries = queries * strips * kept;
  const lists = job.scratch(2 * 8 * entries);
  // Cosines and distances take more arithmetic, and a tile of them may be summed twice.
  const workOfTile =
    tileWork(linesOfRows, width) * (metric === 'dot' ? 1 : 3) + kept + testTurns(tests);
  job.launch({
    threads: queryTiles * strips * workgroupSize,
    work: (workOfTile * rowsPerStrip) / rowsPerTile,
    cooperative: true,
    arrays: Object.assign(
      { ...search.arrays, mask, lists: bits(lists, 8, true) },
      ...tests.map((test) => test.arrays),
    ),
    params: {
      ...Object.assign({}, ...tests.map((test) => test.params)),
      ...exactSumParams,
      ...{ queries, rows, depth: width, maskStride, flip: flipFor(metric) },
      ...{ queryTiles, firstRow, strips, rowsPerStrip, kept, entries },
    },
    declarations: tests.reduce(
      (all, test) => wgsl`${all} ${test.declarations}`,
      declarations(search.lanes),
    ),
    body: body(metric, mask !== undefined, ...tests.map(({ name }) => name)),
  });
  return lists;
}

/**
 * For each query, the `k` best rows in order, as pairs of a key and the row's number. A place that
 * no row fills is SKIPPED twice. There must be a query, and `k` must not be 0.
 */
export function nearestRows(job: Job, search: Search): Storage {
  const { queries, rows, k } = search;
  const rowsPerStrip = rowsPerTile * tilesPerStripFor(search);
  const kept = Math.min(k, rowsPerStrip);
  // An entry takes 16 bytes, and the lists should take about half of one binding at most.
  const entriesAtOnce = Math.min(mostEntries, job.gpu.largestBinding / 32);
  const stripsAtOnce = Math.ceil(Math.max(k, entriesAtOnce / queries) / kept);
  let best: Storage | undefined;
  job.releaseAtEnd({ release: () => best?.release() });
  for (let firstRow = 0; firstRow < rows || !best; firstRow += stripsAtOnce * rowsPerStrip) {
    const round = new Job(job.op, job.gpu);
    try {
      const strips = Math.min(stripsAtOnce, Math.ceil((rows - firstRow) / rowsPerStrip));
      const listed = strips * kept;
      let merged = listStrips(round, search, firstRow, strips, rowsPerStrip, kept);
      // The best so far come first, so that they win ties. One full list alone needs no merging.
      if (best || strips !== 1 || kept < k) {
        merged = smallest(round, queries, k + listed, k, {
          arrays: { lists: bits(merged, 8), best: best && bits(best, 8) },
          params: { k, listed },
          body: wgsl`
            if (at >= p.k) { pair = lists(row * p.listed + at - p.k); }
            ${best ? 'else { pair = best(row * p.k + at); }' : ''}`,
        });
      }
      best?.release();
      best = merged.retain();
    } finally {
      round.end();
    }
  }
  return best;
}
