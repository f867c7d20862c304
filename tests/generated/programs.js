// Seeded random programs over narrow rows, made of everything that the generator prints, with some
// ops between that it leaves to the interpreter. This file runs in browsers too.
import * as strew from 'strew';
import { seededChoices, seededRandom } from '../support/draw.js';

const COMMON = ['float32', 'float32', 'float32', 'int32', 'float64', 'bool'];
const RARE = ['uint32', 'int64', 'uint64', 'int8', 'uint8', 'int16', 'uint16', 'float16'];
const INDEX_TYPES = ['int32', 'int32', 'int32', 'uint32', 'int64', 'uint64', 'uint8', 'int16'];
const BOUNDS = ['error', 'error', 'fromEnd', 'clamp', 'edge', 'skip', 'skip'];
const WIDTHS = [1, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 12];
const SPECIALS = [NaN, Infinity, -Infinity, -0, 0, 3e9, -3e9, 1e20, 0.5, 2.5];

const UNARY = 'neg abs sqrt floor round relu leakyRelu exp'.split(' ');
const BINARY =
  'add add sub mul mul div minimum maximum less lessEqual greater equal notEqual'.split(' ');

const isFloat = (dtype) => dtype.startsWith('float');
const widthOf = (x) => x.shape[1];

class Drawing {
  constructor(seed) {
    this.between = seededChoices(seed);
    this.random = seededRandom(~seed);
    // Most counts leave a last block that is short, and some one that is no multiple of four.
    this.rows = this.oneOf([0, 64, 2048, 4096, ...Array(8).fill(this.between(2100, 5000))]);
    // A few have more rows than one call of generated code takes.
    if (this.between(0, 59) === 0) this.rows = this.between(66000, 70000);
    if (this.between(0, 1)) this.rows &= ~3;
    /** The index tensors whose every element must be in range, with a value that is not. */
    this.checkedIndices = [];
  }

  oneOf(list) {
    return list[this.between(0, list.length - 1)];
  }

  dtype() {
    return this.oneOf(this.between(0, 2) ? COMMON : RARE);
  }

  tensor(shape, dtype = this.dtype()) {
    const size = shape.reduce((a, b) => a * b, 1);
    const { random } = this;
    if (isFloat(dtype)) {
      const rate = this.oneOf([0, 0, 0.02]);
      const draw = () => (random() < rate ? this.oneOf(SPECIALS) : (random() - 0.4) * 300);
      return strew.tensor(Float64Array.from({ length: size }, draw), { shape, dtype });
    }
    const limit = dtype === 'bool' ? 2 : this.oneOf([5, 200, 2 ** 32]);
    const draw = () => Math.floor(random() * limit) - (dtype === 'bool' ? 0 : limit >>> 2);
    const words = strew.tensor(Int32Array.from({ length: size }, draw), { shape });
    const x = strew.cast(words, dtype);
    return dtype.endsWith('64') && limit > 200 ? strew.mul(x, x) : x;
  }

  /** Indices for axes of these sizes, which go out of range as far as `bounds` allows. */
  indices(shape, sizes, bounds) {
    const dtype = this.oneOf(INDEX_TYPES);
    const isChecked = bounds === 'error' || bounds === 'fromEnd';
    const draw = (_, at) => {
      const size = Math.min(sizes[at % sizes.length], dtype === 'uint8' ? 250 : 30000);
      const least = bounds === 'error' || dtype[0] === 'u' ? 0 : -size - (isChecked ? 0 : 2);
      return least + Math.floor(this.random() * (size + (isChecked ? 0 : 3) - least));
    };
    const length = shape.reduce((a, b) => a * b, 1);
    const ids = strew.tensor(Int32Array.from({ length }, draw), { shape, dtype });
    const far = { int32: -(2 ** 31), uint32: 2 ** 32 - 1, int64: 2 ** 32, uint64: 2 ** 63 }[dtype];
    const bad = this.oneOf([Math.max(...sizes), far ?? Math.max(...sizes)]);
    if (isChecked && (far !== undefined || bad < 256)) this.checkedIndices.push({ ids, bad });
    return ids;
  }

  /** A table's length. Now and then it is so long that its row numbers get a loop of their own. */
  length(width) {
    return this.between(0, 4) ? this.between(1, 300) : Math.ceil(2 ** 17 / width);
  }

  /** Indices as a function of the program's values: fed, or computed from `x`. */
  rowNumbers(picks, size, bounds) {
    if (picks > 1 || this.between(0, 2) || bounds === 'error' || bounds === 'fromEnd') {
      const ids = this.indices([this.rows, picks], [size], bounds);
      return this.between(0, 1) ? () => ids : () => strew.maximum(ids, ids);
    }
    return (x) => strew.cast(strew.slice(x, [0, 0], [this.rows, 1]), 'int32');
  }
}

/** Each draws a function from two values of shape [rows, any] to another. `x` is like the first. */
const STEPS = [
  (d) => {
    const op = d.oneOf(UNARY);
    return (a) => strew[op](a);
  },
  ...Array(4).fill((d, x, y) => {
    const op = d.oneOf(BINARY);
    const shape = d.oneOf([[], [widthOf(x)], [d.rows, 1], x.shape]);
    const fits = widthOf(y) === 1 || widthOf(y) === widthOf(x);
    const other = fits && d.between(0, 2) ? undefined : d.tensor(shape, x.dtype);
    const swaps = d.between(0, 1);
    return (a, b) => (swaps ? strew[op](other ?? b, a) : strew[op](a, other ?? b));
  }),
  ...Array(2).fill((d) => {
    const dtype = d.dtype();
    return (a) => strew.cast(a, dtype);
  }),
  (d, x) => {
    const [limit, other] = [d.tensor([], x.dtype), d.tensor(d.oneOf([[], x.shape]), x.dtype)];
    const column = d.between(0, 1) ? undefined : d.tensor([d.rows, 1], 'bool');
    return (a) => strew.where(column ?? strew.less(a, limit), a, other);
  },
  () => (a) => strew.clip(a, 1, 100),
  (d) => {
    const dtype = d.oneOf(['int32', 'int32', 'uint32']);
    const divisor = d.oneOf([1, 2, 7, 3600, 2 ** 31 - 1, ...(dtype === 'int32' ? [-1, -24] : [])]);
    const divide = d.oneOf([
      strew.floorDiv,
      strew.mod,
      (a, b) => strew.div(a, b, { rounding: 'trunc' }),
    ]);
    return (a) => divide(strew.cast(a, dtype), divisor);
  },
  // Flat row numbers from coordinates. The bad coordinate makes the sum overflow.
  (d) => {
    const [dtype, size] = [d.oneOf(['int32', 'uint32']), d.length(1)];
    const draw = () => d.between(1, Math.ceil(size / 3));
    const ids = strew.tensor(Int32Array.from({ length: 3 * d.rows }, draw), {
      shape: [d.rows, 3],
      dtype,
    });
    d.checkedIndices.push({ ids, bad: dtype === 'int32' ? 2 ** 31 - 2 : 2 ** 32 - 2 });
    const [table, bounds] = [d.tensor([size + 3, 1]), d.oneOf(BOUNDS)];
    return () => strew.gather(table, strew.sum(strew.maximum(ids, ids), { axes: 1 }), { bounds });
  },
  (d, x) => {
    const first = d.between(0, widthOf(x) - 1);
    const end = d.between(first + 1, widthOf(x));
    return (a) => strew.slice(a, [0, first], [d.rows, end]);
  },
  (d, x) => {
    const bounds = d.oneOf(BOUNDS);
    const ids = d.indices([d.between(1, 3)], [widthOf(x)], bounds);
    return (a) => strew.gather(a, ids, { axis: 1, bounds });
  },
  () => (a, b) => strew.concat([a, strew.cast(b, a.dtype)], { axis: 1 }),
  ...Array(2).fill((d, x) => {
    const op = d.oneOf(['sum', 'sum', 'mean', 'min', 'max', 'argmax']);
    const part = d.oneOf([1, 2, 3, 4].filter((size) => widthOf(x) % size === 0));
    const axis = d.between(1, 2);
    const options = op === 'argmax' ? { axis } : { axes: axis };
    if (op === 'sum' && !isFloat(x.dtype) && d.between(0, 1)) options.dtype = x.dtype;
    return (a) =>
      strew.reshape(strew[op](strew.reshape(a, [0, part, widthOf(x) / part]), options), [0, -1]);
  }),
  (d, x) => {
    const other = d.tensor(d.oneOf([[widthOf(x)], x.shape, [d.rows, 1]]), x.dtype);
    return (a) => strew.sum(strew.mul(a, other), { axes: 1, keepDims: true, dtype: x.dtype });
  },
  ...Array(3).fill((d) => {
    const [width, bounds] = [d.oneOf(WIDTHS), d.oneOf(BOUNDS)];
    const size = d.length(width);
    const picks = width > 4 ? 1 : d.between(1, 3);
    const [table, idsOf] = [d.tensor([size, width]), d.rowNumbers(picks, size, bounds)];
    const options = bounds === 'skip' && d.between(0, 1) ? { bounds, fill: 1 } : { bounds };
    const shape = [d.rows, picks * width];
    return (a) => strew.reshape(strew.gather(table, idsOf(a), options), shape, { allowZero: true });
  }),
  // A cell of a grid and its neighbours, which lie fixed steps away on either side.
  (d) => {
    const [width, reach] = [d.between(1, 3), d.between(1, 40)];
    const size = d.length(width);
    const table = d.tensor([size + 2 * reach, width]);
    const cells = strew.tensor(Int32Array.from({ length: d.rows }, () => d.between(0, size - 1)));
    d.checkedIndices.push({ ids: cells, bad: d.oneOf([size, -1, 2 ** 31 - reach - 1]) });
    return () => {
      const cell = strew.add(strew.maximum(cells, cells), reach);
      const at = (step) => strew.gather(table, strew.add(cell, step));
      return strew.concat([at(-reach), strew.gather(table, cell), at(reach)], { axis: 1 });
    };
  },
  // No region has a sort, so the next one may write its result over the sorted rows.
  () => (a) => strew.sort(a, { axis: 1 }),
  (d) => {
    const sizes = Array.from({ length: d.between(2, 3) }, () => d.between(1, 9));
    const bounds = d.oneOf(BOUNDS);
    const table = d.tensor([...sizes, d.between(1, 3)]);
    const ids = d.indices([d.rows, sizes.length], sizes, bounds);
    return () => strew.gatherNd(table, ids, { bounds });
  },
  (d, x) => {
    const other = d.tensor(x.shape, x.dtype);
    const loss = (a) => strew.sum(strew.div(strew.mul(a, a), strew.add(other, a)));
    return (a) => (isFloat(x.dtype) ? strew.grad(loss)(a)[0] : a);
  },
];

/** Draws a function from one or two values to a list of results. */
function drawEnd(d, x) {
  const kind = d.between(0, 4);
  if (kind === 0) return (a) => [strew.max(a, { axes: 0 })];
  if (kind === 1 || widthOf(x) > 5) return (a) => [a];
  const [count, bounds] = [d.between(1, 300), d.oneOf(BOUNDS)];
  const idsOf = d.rowNumbers(1, count, bounds);
  const reducers = Array.from({ length: d.between(1, 3) }, () =>
    d.oneOf(['sum', 'sum', 'mean', 'min', 'max']),
  );
  const counts = d.between(0, 1);
  const table = kind === 2 ? d.tensor([count, widthOf(x)], x.dtype) : undefined;
  return (a) => {
    const ids = strew.reshape(idsOf(a), [-1]);
    const totals = reducers.map((reduce) =>
      table
        ? strew.scatter(table, ids, a, { reduce, bounds })
        : strew.segmentReduce(a, ids, count, { reduce, bounds }),
    );
    return counts ? [...totals, strew.bincount(ids, count, { bounds })] : totals;
  };
}

/** Gives what `draw` gives and its eager result; or nothing, if the library refuses that call. */
function attempt(d, draw, ...operands) {
  const known = d.checkedIndices.length;
  try {
    const step = draw(d, ...operands);
    return [step, step(...operands)];
  } catch (error) {
    if (!(error instanceof strew.StrewError)) throw error;
    d.checkedIndices.length = known;
    return [];
  }
}

/** Call it in a scope. `run` takes nothing, and gives a list of tensors. */
export function drawProgram(seed) {
  const d = new Drawing(seed);
  const inputs = [0, 1].map(() => d.tensor([d.rows, d.oneOf(WIDTHS)]));
  const values = [...inputs];
  const recent = () => values.length - 1 - Math.min(d.between(0, 2), d.between(0, 1));
  const steps = [];
  for (let left = d.between(2, 9); left > 0; left--) {
    const [a, b] = [recent(), d.between(0, values.length - 1)];
    const [step, value] = attempt(d, d.oneOf(STEPS), values[a], values[b]);
    if (step === undefined || widthOf(value) > 20) continue;
    steps.push([step, a, b]);
    values.push(value);
  }
  const ends = [values.length - 1, recent()].map((at) => [attempt(d, drawEnd, values[at])[0], at]);
  function run() {
    const made = [...inputs];
    for (const [step, a, b] of steps) made.push(step(made[a], made[b]));
    return ends.flatMap(([end, at]) => end?.(made[at]) ?? [made[at]]);
  }
  return { run, checkedIndices: d.checkedIndices, between: d.between };
}
