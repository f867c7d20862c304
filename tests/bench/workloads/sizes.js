// A sizing maps the standard sizes to those of a run. `count` is for the dimensions that grow with
// the job, `width` for those that do not.

const same = (n) => n;
const nearbyOdd = (n) => (n < 16 ? n : Math.round(n * 0.97) | 1);

export function sizing({ odd = false, factor = 1 }) {
  const width = odd ? nearbyOdd : same;
  return { width, count: (n) => width(Math.max(1, Math.round(n * factor))) };
}

/** A shape as rows' names give it. */
export const show = (shape) => `[${shape.join(', ')}]`;
