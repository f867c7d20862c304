import { storeAs } from './dtypes.js';
import { asFloat, broadcastTo } from './elementwise.js';
import { range, sizeOf } from './plain.js';

const { log, PI, sin, sqrt } = Math;
const ROTATIONS = [13, 15, 26, 6, 17, 29, 16, 24];
const STREAMS = { random: 0, randomNormal: 1, randomInt: 2, dropout: 3 };

/** Threefry-2x32 with 20 rounds. */
export function threefry([low, high], [first, second]) {
  const keys = [low, high, low ^ high ^ 0x1bd11bda];
  let [a, b] = [(first + low) | 0, (second + high) | 0];
  for (let turn = 1; turn <= 5; turn++) {
    for (let round = 0; round < 4; round++) {
      const bits = ROTATIONS[(4 * (turn - 1) + round) % 8];
      a = (a + b) | 0;
      b = a ^ ((b << bits) | (b >>> (32 - bits)));
    }
    a = (a + keys[turn % 3]) | 0;
    b = (b + keys[(turn + 1) % 3] + turn) | 0;
  }
  return [a >>> 0, b >>> 0];
}

/** Gives the pair of words at each counter. */
function pairsOf(op, seed) {
  const bits = BigInt.asUintN(64, BigInt(seed.data?.[0] ?? seed));
  const key = [Number(bits & 0xffffffffn), Number(bits >> 32n)];
  return (counter) => threefry(key, [counter, STREAMS[op]]);
}

function drawn(dtype, shape, valueAt) {
  const store = storeAs(dtype);
  return { dtype, shape, data: range(sizeOf(shape)).map((i) => store(valueAt(i))) };
}

export function random(shape, { seed }) {
  const pairAt = pairsOf('random', seed);
  return drawn('float32', shape, (i) => (pairAt(i >> 1)[i & 1] >>> 8) / 2 ** 24);
}

export function randomNormal(shape, { seed }) {
  const pairAt = pairsOf('randomNormal', seed);
  const single = storeAs('float32');
  return drawn('float32', shape, (i) => {
    const [first, second] = pairAt(i);
    return sqrt(-2 * log(single((first >>> 1) | 1) / 2 ** 31)) * sin((PI * (second | 0)) / 2 ** 32);
  });
}

export function randomInt(shape, high, { seed }) {
  const pairAt = pairsOf('randomInt', seed);
  const highs = typeof high === 'object' ? broadcastTo(high, shape).data : undefined;
  return drawn('int32', shape, (i) => {
    const [first, second] = pairAt(i).map(BigInt);
    return (((first << 32n) + second) * BigInt(highs?.[i] ?? high)) >> 64n;
  });
}

export function dropout(input, rate, { seed }) {
  const { dtype, shape, data } = asFloat(input);
  const pairAt = pairsOf('dropout', seed);
  const limit = Math.floor(rate * 2 ** 32);
  return drawn(dtype, shape, (i) => (pairAt(i >> 1)[i & 1] < limit ? 0 : data[i] / (1 - rate)));
}
