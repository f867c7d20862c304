// The matrix product, in tiles (see tiles.ts).
import type { Job, Stored } from '../job.js';
import { printedOnce } from '../text.js';
import {
  bits,
  isNan,
  type Lanes,
  lanesFor,
  numbers,
  type Scalar,
  scalarOf,
  type Value,
  workgroupSize,
} from '../wgsl.js';
import { carefulProduct, multiplyByDots, type Product } from './dots.js';
import { exactSumParams, exactSums } from './exact-sum.js';
import { reduce } from './reduce.js';
import {
  addSteps,
  alongSlices,
  blockType,
  four,
  sliceDepth,
  sliceLoader,
  sumSlices,
  tileWork,
} from './tiles.js';

/** With fewer tiles than this, the inner axis is cut into parts as well. */
const workgroupsWanted = 512;
const leastDepthOfPart = 256;
/** A workgroup cannot be split among dispatches, so its work is bounded too. */
const mostDepthOfPart = 2 ** 14;

/** A tile is 64 × 32, or else 128 × 16 or 16 × 128 for a result that is only so wide or high. */
function linesOfBFor(m: number, n: number): number {
  if (Math.min(m, n) > 16) return 8;
  return n <= m ? 4 : 32;
}

const declarations = printedOnce(
  (
    scalar: Scalar,
    linesOfB: number,
    transposeA: boolean,
    transposeB: boolean,
    lanesA: Lanes,
    lanesB: Lanes,
  ) => `
    alias V = vec4<${scalar}>; ${blockType} ${scalar === 'f32' ? exactSums(4) : ''}
    ${sliceLoader('a', workgroupSize / linesOfB, !transposeA, lanesA)}
    ${sliceLoader('b', linesOfB, transposeB, lanesB)}`,
);

const sums = four.map((r) => `sum${r}`);

/** Adds the products of one slice to the sums. */
function addSlice(
  transposeA: boolean,
  transposeB: boolean,
  cotangent: Product['cotangent'],
): string {
  const add = (heeded: Product['cotangent']): string => {
    const steps = sums.map((sum, r) =>
      addSteps(sum, (j) => carefulProduct(heeded, `left[${r}][${j}]`, `right[${j}]`, 4)),
    );
    return alongSlices([!transposeA, transposeB], steps.join(''));
  };
  if (cotangent === 'none') return add('none');
  // Testing every cotangent for 0 would slow the loop, so that is done only in a second pass over a
  // slice that gave NaN.
  return `
    let before = Block(${sums.map((sum) => `${sum}Block`)});
    ${add('none')}
    if (any(${sums.map((sum) => isNan(`${sum}Block`, 4)).join(' | ')})) {
      ${sums.map((sum, r) => `${sum}Block = before[${r}];`).join('')}
      ${add(cotangent)}
    }`;
}

const body = printedOnce(
  (
    isExact: boolean,
    linesOfB: number,
    transposeA: boolean,
    transposeB: boolean,
    cotangent: Product['cotangent'],
    lanesOut: Lanes,
  ) => {
    const load = `
      load_a(localId, base.x, p.m, corner.x, deep);
      load_b(localId, base.y, p.n, corner.y, deep);`;
    const store =
      lanesOut > 1
        ? 'set_out(at / 4, words);'
        : 'for (var c = 0u; c < min(4, p.n - cell.y); c++) { set_out(at + c, words[c]); }';
    const storeRow = (sum: string, r: number): string => `
      if (cell.x + ${r} < p.m) {
        let at = part * p.size + (batch * p.m + cell.x + ${r}) * p.n + cell.y;
        let words = bitcast<vec4u>(${sum});
        ${store}
      }`;
    return `
      let part = group / p.tiles;
      let batch = group % p.tiles / p.tileColumns / p.tileRows;
      let tile = vec2(group / p.tileColumns % p.tileRows, group % p.tileColumns);
      let corner = tile * vec2u(${(4 * workgroupSize) / linesOfB}, ${4 * linesOfB});
      let line = vec2(localId / ${linesOfB}, localId % ${linesOfB});
      let cell = corner + 4 * line;
      let isInside = all(cell < vec2(p.m, p.n));
      let base = walk(batch, 0, p.rank).xy * vec2(p.m, p.n) * p.depth;
      let start = part * p.depthOfPart;
      let stop = min(p.depth, start + p.depthOfPart);
      ${sumSlices(sums, isExact, load, addSlice(transposeA, transposeB, cotangent))}
      if (!isInside) { return; }
      ${sums.map(storeRow).join('')}`;
  },
);

function depthOfPartFor(job: Job, out: Stored, depth: number, tiles: number): number {
  const wanted = Math.min(Math.ceil(workgroupsWanted / tiles), Math.ceil(depth / leastDepthOfPart));
  const mostParts = Math.floor(job.gpu.largestBuffer / out.data.bytes);
  const parts = Math.min(Math.max(wanted, Math.ceil(depth / mostDepthOfPart)), mostParts);
  return sliceDepth * Math.ceil(depth / parts / sliceDepth);
}

export function matmul(job: Job, out: Stored, a: Value, b: Value, product: Product): void {
  const { m, k, n, axes, transposeA, transposeB, cotangent = 'none' } = product;
  if (out.size === 0) return;
  // Tiles would be mostly empty for a vector, for small matrices, or where one side is tiny.
  if (Math.min(m, n) === 1 || m * n < 256 || Math.min(m, n) * k < 64) {
    multiplyByDots(job, out, a, b, product);
    return;
  }
  const scalar = scalarOf(out.dtype);
  const linesOfB = linesOfBFor(m, n);
  const tileRows = Math.ceil((m * linesOfB) / 4 / workgroupSize);
  const tileColumns = Math.ceil(n / 4 / linesOfB);
  const tiles = (out.size / m / n) * tileRows * tileColumns;
  const depthOfPart = depthOfPartFor(job, out, k, tiles);
  const parts = Math.ceil(k / depthOfPart);
  const target = parts > 1 ? job.allocate(out.dtype, out.size * parts) : out;
  const [lanesA, lanesB] = [lanesFor(transposeA ? m : k), lanesFor(transposeB ? k : n)];
  const lanes = lanesFor(n);
  job.launch({
    threads: tiles * parts * workgroupSize,
    work: tileWork(linesOfB, depthOfPart),
    cooperative: true,
    arrays: {
      a: numbers(a, lanesA, scalar),
      b: numbers(b, lanesB, scalar),
      out: bits(target.data, 4 * lanes, true),
    },
    params: {
      ...exactSumParams,
      m,
      n,
      depth: k,
      depthOfPart,
      tileRows,
      tileColumns,
      tiles,
      size: out.size,
    },
    axes,
    declarations: declarations(scalar, linesOfB, transposeA, transposeB, lanesA, lanesB),
    body: body(scalar === 'f32', linesOfB, transposeA, transposeB, cotangent, lanes),
  });
  if (parts === 1) return;
  reduce(job, out, {
    reduce: 'sum',
    length: parts,
    contiguous: false,
    lanes,
    arrays: { x: numbers(target, lanes) },
    term: 'x(k * p.runs + o)',
  });
}
