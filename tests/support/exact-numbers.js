// Comparisons and quotients of awkward values, checked against bigint arithmetic. The same checks
// run on wasm and on WebGPU, so this needs neither Jest nor Node.

import { bitsOf, isFloat, limitsOf, storeAs } from '../reference/dtypes.js';
import { reference } from '../reference/index.js';
import { assertIdentical, explaining } from './compare.js';
import { toTensor } from './device.js';
import { SEED, seededRandom } from './draw.js';

export const COMPARISONS = ['less', 'lessEqual', 'greater', 'greaterEqual', 'equal', 'notEqual'];

const POWERS = [0, 1, 7, 8, 11, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64];

/** The values of `dtype` around each power of two at which some dtype runs out of digits or range. */
export function awkwardValues(dtype) {
  if (dtype === 'bool') return [0, 1];
  const near = POWERS.flatMap((power) => [-1n, 0n, 1n].map((step) => 2n ** BigInt(power) + step));
  const wholes = [...near, ...near.map((value) => -value)];
  if (!isFloat(dtype)) {
    const [low, high] = limitsOf(dtype);
    return [...new Set(wholes.filter((x) => x >= low && x <= high))].map(storeAs(dtype));
  }
  const beside = wholes.flatMap((x) => [1, 1 - 2 ** -24, 1 - 2 ** -53].map((f) => Number(x) * f));
  const others = [0.1, -0.1, 0.5, -0.5, 2 ** 24 + 0.5, 1e30, 1e300, Infinity, -Infinity, NaN];
  return [...new Set([...beside, ...others].map(storeAs(dtype))), -0];
}

/** Random integers of every length that `dtype` holds. */
function randomIntegers(dtype, count, random) {
  const word = () => BigInt(Math.floor(random() * 2 ** 32));
  return Array.from({ length: count }, () => {
    const length = 1 + Math.floor(random() * bitsOf(dtype));
    return storeAs(dtype)(BigInt.asIntN(length, (word() << 32n) | word()));
  });
}

/** Throws unless `run` gives the reference's bits. `place` moves a tensor to the device under test. */
export async function assertExact(strew, place, op, args, run = strew[op]) {
  const [x, y, ...options] = args;
  const inputs = [toTensor(strew, x), toTensor(strew, y)];
  const placed = [await place(inputs[0]), await place(inputs[1])];
  const result = run(...placed, ...options);
  const actual = {
    dtype: result.dtype,
    shape: [...result.shape],
    data: [...(await result.read())],
  };
  for (const tensor of [...inputs, ...placed, result]) tensor.dispose();
  await explaining({ op, args }, async () => assertIdentical(op, actual, reference[op](...args)));
}

/** A column and a row that broadcast to every pair of awkward values. */
export function everyPair(a, b, allowsRight = () => true) {
  const [left, right] = [awkwardValues(a), awkwardValues(b).filter(allowsRight)];
  return [
    { dtype: a, shape: [left.length, 1], data: left },
    { dtype: b, shape: [right.length], data: right },
  ];
}

export function randomPair(a, b, count = 500) {
  const random = seededRandom(SEED);
  return [a, b].map((dtype) => ({
    dtype,
    shape: [count],
    data: randomIntegers(dtype, count, random),
  }));
}

/**
 * uint32 pairs whose quotient is so near the middle of two float32 values that float64 rounds it to
 * the middle. They solve `a * 2^24 = m * b ± 1` for an odd `m` of 25 bits.
 */
export function nearTies() {
  const [a, b] = [[], []];
  for (let m = 2n ** 24n + 1n; a.length < 40; m += 24682n) {
    let inverse = m;
    for (let step = 0; step < 4; step++) inverse = BigInt.asUintN(24, inverse * (2n - m * inverse));
    for (const sign of [1n, -1n]) {
      const divisor = 2n ** 31n + BigInt.asUintN(24, -sign * inverse);
      a.push(Number((m * divisor + sign) >> 24n));
      b.push(Number(divisor));
    }
  }
  return [a, b].map((data) => ({ dtype: 'uint32', shape: [data.length], data }));
}
