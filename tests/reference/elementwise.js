import { bitsOf, cast, isFloat, loadAs, promote, refuseBool, storeAs } from './dtypes.js';
import { at, broadcastCoords, broadcastShapes, build, Refusal } from './plain.js';
import { REDUCERS } from './reducers.js';

const stretched = (x, coords) => at(x, broadcastCoords(x.shape, coords));

function binary(compute, { check } = {}) {
  return (x, y) => {
    const dtype = promote(x.dtype, y.dtype);
    check?.(dtype);
    const [a, b] = [cast(x, dtype), cast(y, dtype)];
    const [load, store] = [loadAs(dtype), storeAs(dtype)];
    return build(dtype, broadcastShapes(x.shape, y.shape), (coords) =>
      store(compute(load(stretched(a, coords)), load(stretched(b, coords)))),
    );
  };
}

/** An op that reads its operands as they are, with no promotion. */
const unconverted = (dtype, compute) => (x, y) =>
  build(dtype, broadcastShapes(x.shape, y.shape), (coords) =>
    storeAs(dtype)(compute(stretched(x, coords), stretched(y, coords))),
  );

/** JavaScript compares numbers and bigints with each other exactly. */
const comparison = (holds) => unconverted('bool', holds);

function truncatedQuotient(a, b) {
  if (b === 0n) throw new Refusal('argument', 'integer division by zero');
  return a / b;
}

/** A finite number as a bigint over a power of two. */
function fractionOf(value) {
  let [whole, scale] = [value, 1n];
  while (whole % 1 !== 0) [whole, scale] = [whole * 2, scale * 2n];
  return [BigInt(whole), scale];
}

function flooredQuotient(a, b) {
  if (typeof a === 'bigint') {
    const quotient = truncatedQuotient(a, b);
    return quotient * b !== a && a < 0 !== b < 0 ? quotient - 1n : quotient;
  }
  if (Math.abs(a) === Infinity && b !== 0) return NaN;
  if (a === 0 || !(Math.abs(a / b) <= 2 ** 53)) return a / b;
  if (Math.abs(b) === Infinity) return a < 0 !== b < 0 ? -1 : 0;
  const [[x, xScale], [y, yScale]] = [fractionOf(a), fractionOf(b)];
  return Number(flooredQuotient(x * yScale, y * xScale));
}

/** JavaScript's `%` is exact, but has the sign of the dividend. */
function remainder(a, b) {
  if (typeof a === 'bigint') return a - flooredQuotient(a, b) * b;
  const rest = a % b;
  if (rest === 0) return b < 0 ? -0 : 0;
  return rest < 0 !== b < 0 ? rest + b : rest;
}

/** The quotient of two integers, rounded to `digits` bits with ties to even. */
function nearestQuotient(x, y, digits) {
  const estimate = Number(x) / Number(y);
  if (estimate === 0 || !Number.isFinite(estimate)) return estimate;
  const [a, b] = [x, y].map((value) => BigInt(value < 0 ? -value : value));
  const dropped = BigInt(((a << 128n) / b).toString(2).length - digits);
  const [dividend, divisor] = [a << 128n, b << dropped];
  const [kept, twiceRest] = [dividend / divisor, 2n * (dividend % divisor)];
  const goesUp = twiceRest > divisor || (twiceRest === divisor && kept % 2n === 1n);
  return (Math.sign(estimate) * Number((goesUp ? kept + 1n : kept) << dropped)) / 2 ** 128;
}

export function div(x, y, { rounding } = {}) {
  if (isFloat(x.dtype) || isFloat(y.dtype)) {
    const quotient = binary((a, b) => a / b);
    if (rounding === undefined) return quotient(x, y);
    // The quotient is rounded to the dtype that it is computed in, and then truncated.
    const round = promote(x.dtype, y.dtype) === 'float64' ? Number : Math.fround;
    return binary((a, b) => Math.trunc(round(a / b)))(x, y);
  }
  if (y.dtype === 'bool') refuseBool(x.dtype);
  if (rounding !== undefined) return binary(truncatedQuotient)(x, y);
  const isWide = Math.max(bitsOf(x.dtype), bitsOf(y.dtype)) === 64;
  const divide = (a, b) => nearestQuotient(a, b, isWide ? 53 : 24);
  return unconverted(isWide ? 'float64' : 'float32', divide)(x, y);
}

/** As in C, where 1 to any power, and -1 to an infinite one, is 1. */
function power(a, b) {
  if (typeof a === 'number') return a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b;
  if (b < 0n) throw new Refusal('argument', 'a negative power of an integer');
  return b === 0n ? 1n : BigInt.asUintN(64, power(a, b / 2n) ** 2n * (b % 2n ? a : 1n));
}

/** A lone number takes the dtype of the float tensor beside it. */
const beside = (x, value) =>
  typeof value === 'number' ? cast({ dtype: 'float64', shape: [], data: [value] }, x.dtype) : value;

export const pow = (x, y) => binary(power, { check: refuseBool })(x, beside(x, y));
export const add = binary((a, b) => a + b);
export const sub = binary((a, b) => a - b, { check: refuseBool });
export const mul = binary((a, b) => a * b);
export const floorDiv = binary(flooredQuotient, { check: refuseBool });
export const mod = binary(remainder, { check: refuseBool });
export const minimum = binary((a, b) => REDUCERS.min([a, b]));
export const maximum = binary((a, b) => REDUCERS.max([a, b]));
export const less = comparison((a, b) => a < b);
export const greater = comparison((a, b) => a > b);
export const equal = comparison((a, b) => a <= b && a >= b);
export const notEqual = comparison((a, b) => !(a <= b && a >= b));
export const lessEqual = comparison((a, b) => a <= b);
export const greaterEqual = comparison((a, b) => a >= b);

const isNotANumber = (x) => notEqual(x, x);

export { isNotANumber as isNaN };

export function atan2(y, x) {
  if (isFloat(x.dtype) || isFloat(y.dtype)) return binary(Math.atan2)(y, x);
  const dtype = Math.max(bitsOf(x.dtype), bitsOf(y.dtype)) === 64 ? 'float64' : 'float32';
  return atan2(cast(y, dtype), cast(x, dtype));
}

export function clip(x, ...bounds) {
  const [low, high] = bounds.map((bound) => beside(x, bound));
  const dtype = promote(promote(x.dtype, low.dtype), high.dtype);
  return minimum(maximum(cast(x, dtype), cast(low, dtype)), cast(high, dtype));
}

export const broadcastTo = (x, shape) => build(x.dtype, shape, (coords) => stretched(x, coords));

export function where(condition, x, y) {
  const dtype = promote(x.dtype, y.dtype);
  const [a, b] = [cast(x, dtype), cast(y, dtype)];
  return build(dtype, broadcastShapes(condition.shape, x.shape, y.shape), (coords) =>
    stretched(stretched(condition, coords) ? a : b, coords),
  );
}

function map(x, compute) {
  const store = storeAs(x.dtype);
  return { ...x, data: x.data.map((value) => store(compute(value))) };
}

/** Functions with fractional results take integers as float32. */
export const asFloat = (x) => (isFloat(x.dtype) ? x : cast(x, 'float32'));

export function neg(x) {
  refuseBool(x.dtype);
  return map(x, (value) => -value);
}

export const relu = (x) => map(x, (value) => REDUCERS.max([value, 0]));
export const floor = (x) => (isFloat(x.dtype) ? map(x, Math.floor) : x);
export const exp = (x) => map(asFloat(x), Math.exp);
export const log = (x) => map(asFloat(x), Math.log);
export const sqrt = (x) => map(asFloat(x), Math.sqrt);
export const tanh = (x) => map(asFloat(x), Math.tanh);
const ofAngle = (fn) => (x) => cast(map(cast(x, 'float64'), fn), asFloat(x).dtype);
export const sin = ofAngle(Math.sin);
export const cos = ofAngle(Math.cos);
export const sigmoid = (x) => map(asFloat(x), (value) => 1 / (1 + Math.exp(-value)));
export const abs = (x) => map(x, (value) => (value < 0 ? -value : value));
export const leakyRelu = (x, { slope = 0.01 } = {}) =>
  map(asFloat(x), (value) => (value > 0 ? value : value * slope));
export const logSigmoid = (x) =>
  map(asFloat(x), (value) => Math.min(value, 0) - Math.log1p(Math.exp(-Math.abs(value))));

const toEven = (value) =>
  Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
export const round = (x) => (isFloat(x.dtype) ? map(x, toEven) : x);
