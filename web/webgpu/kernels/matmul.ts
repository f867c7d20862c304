// The matrix product. A thread keeps a 4 × 4 tile of the result in registers.
import type { Job, Stored } from '../job.js';
import type { Axes } from '../plan.js';
import {
  bits,
  isNan,
  lanesFor,
  numbers,
  scalarOf,
  unlessZeroCotangent,
  type Value,
} from '../wgsl.js';
import { exactSumParams, exactSums } from './exact-sum.js';
import { reduce } from './reduce.js';

export interface Product {
  readonly m: number;
  readonly k: number;
  readonly n: number;
  /** The batch axes. Their strides, one for each side, are in whole matrices. */
  readonly axes: Axes;
  readonly transposeA: boolean;
  readonly transposeB: boolean;
  /**
   * In a gradient, the side that is the cotangent. Its zeros give 0 even when multiplied by an
   * infinity or NaN.
   */
  readonly cotangent?: 'none' | 'first' | 'second' | undefined;
}

/** With fewer tiles than this, the inner axis is split among threads as well. */
const threadsWanted = 2 ** 16;
const leastInnerPerThread = 128;
/**
 * Blocks of this many terms are summed plainly, with an error of at most 2.2e-6 of the sum of their
 * magnitudes. Only the sum of the blocks is compensated.
 */
const termsPerBlock = 128;
const four = [0, 1, 2, 3];

/**
 * Declares `row_<name>`, which loads four adjacent elements of a row. Those outside the matrix are
 * 0.
 */
function loader(name: string, lanes: number, rows: string, columns: string): string {
  const element = (k: number): string =>
    `select(0, ${name}(at + min(${k}, ${columns} - 1 - column)), column + ${k} < ${columns})`;
  return `fn row_${name}(base: u32, row: u32, column: u32) -> V {
    let at = base + row * ${columns} + column;
    if (row >= ${rows}) { return V(); }
    return ${lanes > 1 ? `${name}(at / 4)` : `V(${four.map(element)})`};
  }`;
}

export function matmul(job: Job, out: Stored, a: Value, b: Value, product: Product): void {
  const { m, k, n, axes, transposeA, transposeB, cotangent = 'none' } = product;
  if (out.size === 0) return;
  const scalar = scalarOf(out.dtype);
  const isExact = scalar === 'f32';
  const [tileRows, tileColumns] = [Math.ceil(m / 4), Math.ceil(n / 4)];
  const tiles = (out.size / m / n) * tileRows * tileColumns;
  const inner = Math.max(
    leastInnerPerThread,
    4 * Math.ceil(k / 4 / Math.ceil(threadsWanted / tiles)),
  );
  const parts = Math.ceil(k / inner) || 1;
  const target = parts > 1 ? job.allocate(out.dtype, out.size * parts) : out;
  const [lanesA, lanesB] = [lanesFor(transposeA ? m : k), lanesFor(transposeB ? k : n)];

  const loads = four.map(
    (j) => `
      let a${j} = row_a(base.x, ${transposeA ? `k + ${j}, row` : `row + ${j}, k`});
      let b${j} = row_b(base.y, ${transposeB ? `column + ${j}, k` : `k + ${j}, column`});`,
  );
  const term = (r: number, j: number, isCareful: boolean): string => {
    const left = transposeA ? `a${j}[${r}]` : `a${r}[${j}]`;
    const right = transposeB ? `V(${four.map((c) => `b${c}[${j}]`)})` : `b${j}`;
    if (!isCareful) return `${left} * ${right}`;
    return unlessZeroCotangent(cotangent === 'first' ? left : right, `${left} * ${right}`, 4);
  };
  const sumBlock = (isCareful: boolean): string => `
    block = array<V, 4>();
    for (var k = first; k < min(stop, first + ${termsPerBlock}); k += 4) {
      ${loads.join('')}
      ${four.map((r) => `block[${r}] += ${four.map((j) => term(r, j, isCareful)).join(' + ')};`).join('')}
    }`;
  // Testing every cotangent for 0 would slow the loop, so that is done only in a second pass over a
  // block that gave NaN.
  const hasNan = four.map((r) => isNan(`block[${r}]`, 4)).join(' | ');
  const redo = cotangent === 'none' ? '' : `if (any(${hasNan})) { ${sumBlock(true)} }`;
  job.launch({
    threads: tiles * parts,
    arrays: {
      a: numbers(a, lanesA, scalar),
      b: numbers(b, lanesB, scalar),
      out: bits(target.data, 4, true),
    },
    params: { ...exactSumParams, m, k, n, tileRows, tileColumns, tiles, inner, size: out.size },
    axes,
    declarations: `alias V = vec4<${scalar}>; ${isExact ? exactSums(4) : ''}
      ${transposeA ? loader('a', lanesA, 'p.k', 'p.m') : loader('a', lanesA, 'p.m', 'p.k')}
      ${transposeB ? loader('b', lanesB, 'p.n', 'p.k') : loader('b', lanesB, 'p.k', 'p.n')}`,
    body: `
      let part = i / p.tiles;
      let column = i % p.tileColumns * 4;
      let row = i / p.tileColumns % p.tileRows * 4;
      let batch = i % p.tiles / p.tileColumns / p.tileRows;
      let base = walk(batch, 0, p.rank).xy * vec2(p.m, p.n) * p.k;
      let stop = min(p.k, (part + 1) * p.inner);
      ${four.map((r) => `var sum${r} = V(); var residual${r} = V();`).join('')}
      for (var first = part * p.inner; first < stop; first += ${termsPerBlock}) {
        var block: array<V, 4>;
        ${sumBlock(false)}
        ${redo}
        ${four.map((r) => (isExact ? `addTo(&sum${r}, &residual${r}, block[${r}]);` : `sum${r} += block[${r}];`)).join('')}
      }
      var tile = array(${four.map((r) => (isExact ? `total(sum${r}, residual${r})` : `sum${r}`))});
      for (var r = 0u; r < min(4, p.m - row); r++) {
        for (var c = 0u; c < min(4, p.n - column); c++) {
          set_out(part * p.size + (batch * p.m + row + r) * p.n + column + c, bitcast<u32>(tile[r][c]));
        }
      }`,
  });
  if (parts === 1) return;
  reduce(job, out, {
    reduce: 'sum',
    length: parts,
    contiguous: false,
    arrays: { x: numbers(target, 1) },
    term: 'x(k * p.outputs + o)',
  });
}
