// What `matmul` and `nearest` share: a workgroup computes one tile of the products of two matrices,
// `a` and `b`. It brings a slice of each, 16 deep, into workgroup memory, and each thread then adds
// to the 4 × 4 sums that it keeps in registers. A "line" is four rows or columns of the tile.
//
// These functions print text with loops, so call them within `printedOnce`.
import { productsPerLoad } from '../commands.js';
import { type Lanes, workgroupSize } from '../wgsl.js';

export const sliceDepth = 16;
/**
 * Blocks of this many terms are summed plainly, with an error of at most 2.2e-6 of the sum of their
 * magnitudes. Only the sum of the blocks is compensated.
 */
const termsPerBlock = 128;
/** A line has 16 vectors. With one more, neighbouring lines start in different banks of memory. */
export const lineStride = sliceDepth + 1;
export const four = [0, 1, 2, 3] as const;

/** The work of one thread on a tile with `linesOfB`, whose sums have `depth` terms. */
export function tileWork(linesOfB: number, depth: number): number {
  const lines = linesOfB + workgroupSize / linesOfB;
  return Math.max(depth, sliceDepth) * (16 / productsPerLoad + lines / workgroupSize);
}

/** Declares `Block`, four vectors of the type `V`. */
export const blockType = `
alias Block = array<V, 4>;
fn transposed(m: Block) -> Block {
  return Block(${four.map((lane) => `V(${four.map((j) => `m[${j}][${lane}]`)})`)});
}`;

/**
 * Declares `slice_<name>`, the workgroup memory for one side, and `load_<name>`, which fills it
 * from the array `name`. The matrix starts at `base`, and is `count` by `p.depth` if `isAlongDepth`,
 * or else the other way round. The slice starts at `first` and `deep`. Beyond the matrix it is 0.
 */
export function sliceLoader(
  name: string,
  lines: number,
  isAlongDepth: boolean,
  lanes: Lanes,
): string {
  // Either way, neighbouring threads load neighbouring vectors.
  const place = isAlongDepth
    ? `let row = first + item / 4;
      let column = deep + item % 4 * 4;
      let size = vec2(count, p.depth);
      let place = item / 16 * ${lineStride} + item % 4 * 4 + item / 4 % 4;`
    : `let row = deep + item / ${lines};
      let column = first + item % ${lines} * 4;
      let size = vec2(p.depth, count);
      let place = item % ${lines} * ${lineStride} + item / ${lines};`;
  const element = (k: number): string =>
    `select(0, ${name}(at + min(${k}, size.y - 1 - column)), column + ${k} < size.y)`;
  return `
var<workgroup> slice_${name}: array<vec4u, ${lines * lineStride}>;
fn load_${name}(localId: u32, base: u32, count: u32, first: u32, deep: u32) {
  for (var item = localId; item < ${lines * sliceDepth}; item += ${workgroupSize}) {
    ${place}
    var loaded = V();
    if (row < size.x && column < size.y) {
      let at = base + row * size.y + column;
      loaded = ${lanes > 1 ? `${name}(at / 4)` : `V(${four.map(element)})`};
    }
    slice_${name}[place] = bitcast<vec4u>(loaded);
  }
}`;
}

/**
 * A loop that runs `statements` for each four steps of the slices' depth. In it `left[r][j]` is the
 * thread's row `r` of `a` at step `j`, and `right[j]` its four columns of `b` at that step. The
 * thread's lines are `line.x` of `a` and `line.y` of `b`.
 */
export function alongSlices(isAlongDepth: readonly [boolean, boolean], statements: string): string {
  const blockOf = (name: string, line: string, isTransposed: boolean): string => {
    const vector = (j: number) =>
      `bitcast<V>(slice_${name}[${line} * ${lineStride} + quad + ${j}])`;
    return `${isTransposed ? 'transposed' : ''}(Block(${four.map(vector)}))`;
  };
  return `
    for (var quad = 0u; quad < ${sliceDepth}; quad += 4) {
      let left = ${blockOf('a', 'line.x', !isAlongDepth[0])};
      let right = ${blockOf('b', 'line.y', isAlongDepth[1])};
      ${statements}
    }`;
}

/** A statement for {@link alongSlices} that adds the `term` of each step to the sum `name`. */
export function addSteps(name: string, term: (j: number) => string): string {
  return `${name}Block += ${four.map(term).join(' + ')};`;
}

/**
 * Declares each of `names` as a sum of the type `V`, over the depths from `start` up to `stop`. For
 * each slice the workgroup runs `load`, which has its depth as `deep`. The threads that are
 * `isInside` the result then run `add`.
 */
export function sumSlices(
  names: readonly string[],
  isExact: boolean,
  load: string,
  add: string,
): string {
  const each = (print: (name: string) => string): string => names.map(print).join('');
  const addBlock = (name: string): string =>
    isExact ? `addTo(&${name}, &${name}Residual, ${name}Block);` : `${name} += ${name}Block;`;
  return `
    ${each((name) => `var ${name} = V(); var ${name}Residual = V();`)}
    for (var block = start; block < stop; block += ${termsPerBlock}) {
      ${each((name) => `var ${name}Block = V();`)}
      for (var deep = block; deep < min(stop, block + ${termsPerBlock}); deep += ${sliceDepth}) {
        ${load}
        workgroupBarrier();
        if (isInside) { ${add} }
        workgroupBarrier();
      }
      ${each(addBlock)}
    }
    ${isExact ? each((name) => `${name} = total(${name}, ${name}Residual);`) : ''}`;
}
