// The reference works on plain tensors: `{ dtype, shape, data }`, with `data` a row-major array of
// numbers (bigints for 64-bit integers, 0 and 1 for bool).

/** Thrown where the library must throw a StrewError with the same `code`. */
export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const isPlainTensor = (value) => typeof value?.dtype === 'string' && 'data' in value;

/** The tensors, plain or real, of an op's result: a tensor, or a list or an object of them. */
export const outputsIn = (result) =>
  typeof result !== 'object'
    ? []
    : 'dtype' in result
      ? [result]
      : Object.values(result).flatMap(outputsIn);

export const sizeOf = (shape) => shape.reduce((size, dim) => size * dim, 1);

export const range = (count) => Array.from({ length: count }, (_, i) => i);

export const normalAxis = (axis, rank) => (axis < 0 ? axis + rank : axis);

/** The row-major position of `coords` in `shape`. */
export function offsetOf(shape, coords) {
  let offset = 0;
  for (let axis = 0; axis < shape.length; axis++) offset = offset * shape[axis] + coords[axis];
  return offset;
}

export const at = (x, coords) => x.data[offsetOf(x.shape, coords)];

/** `visit(coords)` for every position of `shape`, in row-major order. `coords` is reused. */
export function mapCoords(shape, visit) {
  const results = [];
  const coords = shape.map(() => 0);
  for (let left = sizeOf(shape); left > 0; left--) {
    results.push(visit(coords));
    for (let axis = shape.length - 1; axis >= 0 && ++coords[axis] === shape[axis]; axis--) {
      coords[axis] = 0;
    }
  }
  return results;
}

export const build = (dtype, shape, valueAt) => ({ dtype, shape, data: mapCoords(shape, valueAt) });

export function broadcastShapes(...shapes) {
  const rank = Math.max(...shapes.map((shape) => shape.length));
  return range(rank).map((axis) => {
    const dims = new Set(shapes.map((shape) => shape[axis - rank + shape.length] ?? 1));
    dims.delete(1);
    if (dims.size > 1) throw new Refusal('shape', 'the shapes do not broadcast');
    return [...dims][0] ?? 1;
  });
}

/** The coordinates in an operand of `shape` that the result's `coords` read. */
export const broadcastCoords = (shape, coords) =>
  shape.map((dim, axis) => (dim === 1 ? 0 : coords[coords.length - shape.length + axis]));
