// For each op that training adds to arithmetic, a function from a `Draw` to random arguments.

import { INTEGERS, isFloat, storeAs } from '../reference/dtypes.js';
import { range } from '../reference/plain.js';
import {
  alongOneAxis,
  boolRefused,
  isNumeric,
  mapped,
  narrowed,
  operands,
  pair,
  unary,
} from './arithmetic-calls.js';

const magnitudes = (x) => mapped(x, (value) => (value < 0 ? -value : value));

function seeded(draw) {
  const value = draw.pick([0, 7, -1, 2 ** 32 + 5, -(2 ** 50)]) + draw.int(0, 99);
  if (draw.onceIn(2)) return { seed: value };
  const dtype = draw.pick(INTEGERS);
  return { seed: { dtype, shape: draw.pick([[], [1]]), data: [storeAs(dtype)(value)] } };
}

const anyUnary = (draw) => unary(draw, () => true);
const generated = (draw) => [draw.shape(), seeded(draw)];

export const TRAINING_CALLS = {
  notEqual: (draw) => pair(draw),
  lessEqual: (draw) => pair(draw),
  greaterEqual: (draw) => pair(draw),
  abs: anyUnary,
  round: (draw) => (draw.onceIn(2) ? anyUnary(draw) : [draw.tensor(draw.dtype(), draw.shape())]),
  logSigmoid: anyUnary,
  leakyRelu: (draw) => [
    ...anyUnary(draw),
    draw.onceIn(3) ? {} : { slope: draw.pick([0.2, -1, 3]) },
  ],

  pow(draw) {
    const [x, y] = pair(draw, boolRefused(draw));
    if (draw.style === 'smooth') return [magnitudes(x), y];
    const isWhole = !isFloat(x.dtype) && !isFloat(y.dtype);
    if (!isWhole || !(draw.valid || !draw.onceIn(6))) return [x, y];
    return [x, mapped(y, (value) => (value < 0 ? 3 : value))];
  },

  clip(draw) {
    const shape = draw.shape();
    return operands(
      draw,
      range(3).map(() => narrowed(draw, shape)),
    );
  },

  normalize(draw) {
    const [x, options] = alongOneAxis(draw, draw.dtype(isNumeric), draw.shape(1), 'rough');
    return [x, draw.onceIn(3) ? { ...options, epsilon: draw.pick([0, 2.3]) } : options];
  },

  broadcastTo(draw) {
    const shape = draw.shape();
    return [draw.tensor(draw.dtype(), narrowed(draw, shape)), shape];
  },

  random: generated,
  randomNormal: generated,
  randomInt(draw) {
    const shape = draw.shape();
    const highs = [1, 2, 1000, 2 ** 31 - 1, 2 ** 31];
    if (draw.onceIn(2)) return [shape, draw.pick(highs), seeded(draw)];
    const high = draw.tensor(draw.pick(INTEGERS), narrowed(draw, shape));
    const fitting = highs.filter((each) => Number(storeAs(high.dtype)(each)) === each);
    return [shape, mapped(high, () => draw.pick(fitting)), seeded(draw)];
  },
  dropout: (draw) => [
    draw.tensor(draw.dtype(), draw.shape()),
    draw.pick([0.5, 0.1, 0.9, 0, 1]),
    seeded(draw),
  ],
};

export const TRAINING_OPS_WITHOUT_GRADIENT = [
  'notEqual',
  'lessEqual',
  'greaterEqual',
  'random',
  'randomNormal',
  'randomInt',
];
