// A local often holds several unrelated values in turn, and each could have a number of its own.

/**
 * @typedef {object} Range A stretch of a function, outside which none of its accesses has an effect.
 * @property {number} first The place of its first access among the function's; -1 from the entry.
 * @property {number} last The last place where its value may still be needed.
 * @property {number[]} accesses
 */

/**
 * The ranges of each local, in order. Control is structured, so a write comes before the rest of its
 * own block on every path. A read then needs the local from the latest such write, to the end of any
 * loop that could bring the read round again without that write.
 * @param {import('./wasm-code.js').Code} code
 */
export function liveRanges({ parameters, types, accesses }) {
  /** @type {Range[][]} */
  const ranges = types.map((_, local) =>
    local < parameters ? [{ first: -1, last: -1, accesses: [] }] : [],
  );
  /** @type {number[][]} */
  const writes = types.map(() => []);
  accesses.forEach(({ local, isRead, block }, at) => {
    const range = { first: at, last: at, accesses: [at] };
    if (isRead) {
      range.first = writes[local].findLast((write) => accesses[write].block.end > at) ?? -1;
      for (let outer = block; outer.parent && outer.start > range.first; outer = outer.parent) {
        if (outer.isLoop) range.last = outer.end - 1;
      }
    } else {
      writes[local].push(at);
    }
    const own = ranges[local];
    while (own.length > 0 && own[own.length - 1].last >= range.first) {
      const earlier = /** @type {Range} */ (own.pop());
      range.first = Math.min(range.first, earlier.first);
      range.last = Math.max(range.last, earlier.last);
      range.accesses.unshift(...earlier.accesses);
    }
    own.push(range);
  });
  return ranges;
}

/**
 * Splits the ranges of two locals into sets that can trade numbers, whatever the others do.
 * @param {Range[]} ranges
 */
export function overlapping(ranges) {
  /** @type {Range[][]} */
  const sets = [];
  let last = -2;
  for (const range of ranges.toSorted((a, b) => a.first - b.first)) {
    if (range.first > last) sets.push([]);
    sets[sets.length - 1].push(range);
    last = Math.max(last, range.last);
  }
  return sets;
}
