import { maxRank } from '../runtime/wasm.js';
import { showShape, sizeOf } from '../shapes.js';
import { formatError, UnsupportedError } from './format-errors.js';

const MAX_DIMENSION = 2 ** 31 - 1;
const MAX_ELEMENTS = 2 ** 32 - 2;

/** Checks that a shape from a file is one that a tensor can have, and gives its element count. */
export function countElements(where: string, shape: readonly number[]): number {
  if (shape.length > maxRank) {
    throw new UnsupportedError(where, `the shape has ${shape.length} axes; the most is ${maxRank}`);
  }
  if (!shape.every((dim) => Number.isInteger(dim) && dim >= 0 && dim <= MAX_DIMENSION)) {
    throw formatError(
      where,
      `the header gives shape ${showShape(shape)}; dimensions run from 0 to ${MAX_DIMENSION}`,
    );
  }
  // A huge shape normally fails the check of the file's length. A shape with a 0 in it needs no
  // bytes and would pass that check, so its other sizes are limited here.
  if (shape.includes(0) && sizeOf(shape.filter((dim) => dim > 0)) > MAX_ELEMENTS) {
    throw formatError(where, `the header gives shape ${showShape(shape)}, which is too large`);
  }
  return sizeOf(shape);
}
