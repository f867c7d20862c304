// The scores of a tile of queries, `a`, with a table's rows, `b`, as sort keys: the best is the
// smallest, and a score that is NaN is SKIPPED.
//
// A sum of squares may leave the range of float32 although the cosine or distance does not. A tile
// in which that happens is summed a second time, with its values scaled by powers of two.
import { isNan, type Lanes, workgroupSize } from '../wgsl.js';
import { exactSums } from './exact-sum.js';
import { floatKey } from './select.js';
import { addSteps, alongSlices, blockType, four, sliceLoader, sumSlices } from './tiles.js';

export type Metric = 'dot' | 'cosine' | 'l2';

/** A tile has 16 queries and 128 rows. With fewer queries, whole subgroups have nothing to add. */
export const linesOfRows = 32;
export const rowsPerTile = 4 * linesOfRows;
export const queriesPerTile = (4 * workgroupSize) / linesOfRows;

export function scoreDeclarations(lanes: Lanes): string {
  return `
alias V = vec4f; ${blockType} ${exactSums(4)}
${sliceLoader('a', queriesPerTile / 4, true, lanes)}
${sliceLoader('b', linesOfRows, true, lanes)}
var<workgroup> votesToRescale: atomic<u32>;
var<workgroup> rescales: u32;
fn keyOf(r: u32) -> u32 { return ${floatKey} ^ p.flip; }
fn keysOf(sums: V, scores: V) -> vec4u {
  let raw = bitcast<vec4u>(scores);
  let keys = vec4(${four.map((lane) => `keyOf(raw[${lane}])`)});
  return select(keys, vec4(SKIPPED), ${isNan('sums', 4)} | ${isNan('scores', 4)});
}
fn scaleFor(squares: V, isReal: vec4<bool>) -> V {
  let size = bitcast<vec4u>(squares);
  let up = select(V(1), V(0x1p90), isReal & (size < vec4(bitcast<u32>(0x1p-80f))));
  return select(up, V(0x1p-80), isReal & (size > vec4(bitcast<u32>(0x1p100f))));
}
fn squared(v: V) -> V { return v * v; }
fn lengthOf(squares: V) -> V { return max(sqrt(squares), V(1e-30)); }`;
}

/** How a metric is computed. `scaled(value, scale)` leaves the scale out of the first pass. */
interface Scoring {
  /** The term of the thread's query `q` at step `j`, for its four rows. */
  readonly term: (q: number, j: number, scaled: Scaled) => string;
  /** The terms of any further sums, by their names. */
  readonly squares?: Readonly<Record<string, (j: number, scaled: Scaled) => string>>;
  readonly score: (q: number, scaled: Scaled) => string;
  /** Statements that choose the scales from the first pass's sums, and where those are not 1. */
  readonly scales?: readonly [string, (q: number) => string];
}

type Scaled = (value: string, scale: string, operator?: '*' | '/') => string;

const scorings: Record<Metric, Scoring> = {
  dot: { term: (q, j) => `left[${q}][${j}] * right[${j}]`, score: (q) => `sum${q}` },
  cosine: {
    term: (q, j, scaled) =>
      `${scaled(`left[${q}][${j}]`, `queryScales[${q}]`)} * ${scaled(`right[${j}]`, 'rowScales')}`,
    squares: {
      rowSquares: (j, scaled) => `squared(${scaled(`right[${j}]`, 'rowScales')})`,
      querySquares: (j, scaled) => `squared(${scaled(`transposed(left)[${j}]`, 'queryScales')})`,
    },
    score: (q) => `sum${q} / lengthOf(rowSquares) / lengthOf(querySquares)[${q}]`,
    scales: [
      `let rowScales = scaleFor(rowSquares, isRow);
      let queryScales = scaleFor(querySquares, isQuery);`,
      (q) => `(rowScales != V(1)) | vec4(queryScales[${q}] != 1)`,
    ],
  },
  l2: {
    term: (q, j, scaled) => `squared(${scaled(`(right[${j}] - left[${q}][${j}])`, `scales${q}`)})`,
    score: (q, scaled) => scaled(`sqrt(sum${q})`, `scales${q}`, '/'),
    scales: [
      four.map((q) => `let scales${q} = scaleFor(sum${q}, isRow & vec4(isQuery[${q}]));`).join(''),
      (q) => `scales${q} != V(1)`,
    ],
  },
};

/** Statements that take the sums, and an expression for the keys of each query. */
function pass({ term, squares = {}, score }: Scoring, scaled: Scaled) {
  const load = `
    load_a(localId, 0, p.queries, corner.x, deep);
    load_b(localId, 0, p.rows, corner.y, deep);`;
  const steps = [
    ...four.map((q) => addSteps(`sum${q}`, (j) => term(q, j, scaled))),
    ...Object.entries(squares).map(([name, square]) => addSteps(name, (j) => square(j, scaled))),
  ];
  const names = [...four.map((q) => `sum${q}`), ...Object.keys(squares)];
  return {
    sums: sumSlices(names, true, load, alongSlices([true, true], steps.join(''))),
    keys: (q: number) => `keysOf(sum${q}, ${score(q, scaled)})`,
  };
}

/**
 * WGSL that declares `keys0` to `keys3`, for the tile whose first query and row are `corner`. Each
 * has the keys of one of the thread's `queries` with its four `rows`. Some of those may lie past the
 * end: `isQuery` and `isRow` say which do not.
 */
export function scoreTile(metric: Metric): string {
  const scoring = scorings[metric];
  const plain = pass(scoring, (value) => value);
  const first = `
    let line = vec2(localId / ${linesOfRows}, localId % ${linesOfRows});
    let queries = corner.x + 4 * line.x + vec4u(0, 1, 2, 3);
    let rows = corner.y + 4 * line.y + vec4u(0, 1, 2, 3);
    let isQuery = queries < vec4(p.queries);
    let isRow = rows < vec4(p.rows);
    let isInside = isQuery.x && isRow.x;
    let start = 0u;
    let stop = p.depth;
    ${plain.sums}
    ${four.map((q) => `var keys${q} = ${plain.keys(q)};`).join('')}`;
  if (scoring.scales === undefined) return first;
  const [chooseScales, isScaled] = scoring.scales;
  const again = pass(scoring, (value, scale, operator = '*') => `(${value} ${operator} ${scale})`);
  return `${first}
    ${chooseScales}
    if (any(${four.map((q) => `(${isScaled(q)})`).join(' | ')})) { atomicStore(&votesToRescale, 1); }
    workgroupBarrier();
    if (localId == 0) { rescales = atomicExchange(&votesToRescale, 0); }
    if (workgroupUniformLoad(&rescales) == 1) {
      ${again.sums}
      ${four.map((q) => `keys${q} = select(keys${q}, ${again.keys(q)}, ${isScaled(q)});`).join('')}
    }`;
}
