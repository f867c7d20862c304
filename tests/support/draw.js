// The vocabulary in which random calls are described. Choices of structure come from a source that
// fast-check can shrink; bulk values come from a generator seeded by one such choice.

import { INTEGERS, isFloat, isSigned, limitsOf, storeAs } from '../reference/dtypes.js';
import { range, sizeOf } from '../reference/plain.js';

const { floor, imul, min } = Math;

/** Set STREW_SEED to explore other inputs. */
export const SEED = Number(globalThis.process?.env.STREW_SEED ?? 1);

/** Numbers in [0, 1), the same for the same seed. */
export function seededRandom(seed) {
  let state = seed | 0;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** A source of choices for `Draw` that needs no fast-check. */
export function seededChoices(seed) {
  const random = seededRandom(seed);
  return (low, high) => low + floor(random() * (high - low + 1));
}

/** Around the vector and tile widths, and the narrow rows that have kernels of their own. */
const WIDTHS = [1, 2, 3, 4, 5, 7, 8, 16, 17, 32, 50, 64, 130];
const SPECIALS = [NaN, Infinity, -Infinity, -0];

const oneOf = (random, list) => list[floor(random() * list.length)];

/** Each gives the generator of a tensor's elements. */
const VALUE_STYLES = {
  /** Quarters and small integers: many ties, and sums that are exact in any order. */
  exact: (random, dtype) => {
    if (isFloat(dtype)) return () => floor(random() * 25) / 4 - 3;
    if (dtype === 'bool') return () => floor(random() * 2);
    return () => floor(random() * 13) - (isSigned(dtype) ? 6 : 0);
  },
  /** As `exact`, with some NaNs and infinities, or integers at the ends of their range. */
  extreme: (random, dtype, size) => {
    const usual = VALUE_STYLES.exact(random, dtype);
    if (dtype === 'bool') return usual;
    const rare = isFloat(dtype) ? SPECIALS : limitsOf(dtype).flatMap((end) => [end, end / 3n]);
    return () => (random() < min(0.2, 20 / size) ? oneOf(random, rare) : usual());
  },
  /** Floats that use every bit, so that another order of summation shows. */
  rough: (random, dtype) =>
    isFloat(dtype) ? () => random() * 8 - 4 : VALUE_STYLES.exact(random, dtype),
  /** Floats of every magnitude. */
  wide: (random, dtype, size) =>
    isFloat(dtype)
      ? () => (random() - 0.5) * 2 ** floor(random() ** 3 * 70 * (random() < 0.5 ? 1 : -1))
      : VALUE_STYLES.extreme(random, dtype, size),
  /** Factors whose product neither overflows nor rounds. */
  factors: (random, dtype, size) => {
    const rare = isFloat(dtype) ? [2, -2, 0.5, 0] : [2, 3, 0];
    const usual = dtype === 'bool' ? [1] : [1, -1];
    return () => oneOf(random, random() < min(0.4, 10 / size) ? rare : usual);
  },
  /** Distinct and away from 0, so that no kink of max or relu lies near. */
  smooth: (random, _, size) => {
    const phase = random();
    const places = shuffled(range(size), random);
    return () => (0.5 + (places.pop() + phase) / size) * (random() < 0.5 ? 1 : -1);
  },
};

function shuffled(list, random) {
  const result = [...list];
  for (let i = result.length - 1; i > 0; i--) {
    const j = floor(random() * (i + 1));
    [result[i], result[j]] = [result[j], result[i]];
  }
  return result;
}

/** Each gives the `i`th of `count` indices, as a fraction of the axis. */
const INDEX_PATTERNS = [
  (random) => random(),
  (random) => random() ** 6,
  (random) => (random() < 0.9 ? 0.5 : random()),
  (_, i, count) => i / count,
];

export class Draw {
  /**
   * @param {(low: number, high: number) => number} int Chooses an integer, both ends included.
   * @param {object} settings
   * @param {string[]} settings.dtypes
   * @param {string[]} [settings.indexDtypes]
   * @param {boolean} [settings.finiteOnly] No NaN, infinity or -0, given or computed.
   * @param {number} [settings.elements] About how large the tensors are; tiny if absent.
   * @param {'rough' | 'smooth'} [settings.style] Overrides the style of all float values.
   * @param {boolean} [settings.valid] Only calls that succeed.
   */
  constructor(int, settings) {
    this.int = int;
    Object.assign(this, { indexDtypes: INTEGERS }, settings);
  }

  pick(list) {
    return list[this.int(0, list.length - 1)];
  }

  /** True once in `times`. Shrinks to false. */
  onceIn(times) {
    return this.int(1, times) === times;
  }

  random() {
    return seededRandom(this.int(0, 2 ** 30));
  }

  shuffle(list) {
    return shuffled(list, this.random());
  }

  /** The first dtype is the most used and the most tuned, so it is drawn more often. */
  dtype(allows = () => true) {
    const allowed = this.dtypes.filter(allows);
    return this.onceIn(3) ? allowed[0] : this.pick(allowed);
  }

  /** A small dimension; now and then 0. */
  dim() {
    return !this.elements && this.onceIn(14) ? 0 : this.int(1, this.elements ? 2 : 4);
  }

  dims(low, high) {
    return range(this.int(low, high)).map(() => this.dim());
  }

  /** The shape of one row. */
  row() {
    return this.elements || this.onceIn(3) ? [this.pick(WIDTHS)] : this.dims(0, 2);
  }

  /** The length of an axis whose entries each stand for `weight` elements: short, or filling. */
  length(weight) {
    if (!this.elements) return this.onceIn(14) ? 0 : this.int(1, 9);
    const filling = Math.ceil(this.elements / weight);
    return this.onceIn(4) ? this.int(1, 40) : this.int(Math.ceil(filling / 3), filling);
  }

  /** Any shape, of at least rank `lowestRank`. */
  shape(lowestRank = 0) {
    const rest = [...this.dims(0, 2), ...this.row()];
    if (!this.elements && rest.length >= lowestRank) return rest;
    return rest.toSpliced(this.int(0, rest.length), 0, this.length(sizeOf(rest)));
  }

  /** `axis`, or the same axis counted from the end. */
  spell(axis, rank) {
    return this.onceIn(3) ? axis - rank : axis;
  }

  /** A style for ops whose results are well defined for NaN, infinities and overflow. */
  anyStyle() {
    return this.onceIn(3) ? 'extreme' : 'exact';
  }

  tensor(dtype, shape, wanted = this.anyStyle()) {
    const tame = this.finiteOnly && (wanted === 'extreme' || wanted === 'wide');
    const style = isFloat(dtype) ? (this.style ?? (tame ? 'exact' : wanted)) : wanted;
    const size = sizeOf(shape);
    const [next, store] = [VALUE_STYLES[style](this.random(), dtype, size), storeAs(dtype)];
    return { dtype, shape, data: range(size).map(() => store(next())) };
  }

  bounds(...sizes) {
    if (this.valid && sizes.includes(0)) return 'skip';
    return this.pick(['error', 'fromEnd', 'clamp', 'edge', 'skip']);
  }

  /** Indices whose entries address axes of the given `sizes` in turn. */
  indices(shape, sizes, bounds) {
    const dtype = this.pick(this.onceIn(2) ? this.indexDtypes : this.indexDtypes.slice(0, 2));
    const [random, pattern] = [this.random(), this.pick(INDEX_PATTERNS)];
    const [low, high] = limitsOf(dtype);
    const count = sizeOf(shape);
    const sizeAt = (i) => sizes[i % sizes.length];
    const reach = Number(high) + 1;
    const data = range(count).map((i) => floor(pattern(random, i, count) * min(sizeAt(i), reach)));

    // 2³² is index 0 to a check that looks only at the low word.
    const outside = (size) => [size, size + 1, -size - 1, low, high, 2 ** 32, -(2 ** 32)];
    const forgives = bounds !== 'error' && bounds !== 'fromEnd';
    const change = (i, index) => {
      if (index >= low && index <= high) data[i] = index;
    };
    if (bounds !== 'error' && !this.onceIn(4)) {
      for (let i = 0; i < count; i++) {
        if (random() < 0.2) change(i, data[i] - sizeAt(i));
        else if (forgives && random() < 0.15) change(i, oneOf(random, outside(sizeAt(i))));
      }
    }
    if (!this.valid && count > 0 && this.onceIn(10)) {
      const i = this.int(0, count - 1);
      change(i, this.pick([-1, ...outside(sizeAt(i))]));
    }
    const store = storeAs(dtype);
    return { dtype, shape, data: data.map((index) => store(index)) };
  }
}
