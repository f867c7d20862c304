import { Refusal } from './plain.js';

// Looking up a global is slow in Jest's sandbox, and these run once per element.
const { BigInt: toBigInt, Number: toNumber } = globalThis;
const { abs, floor, fround, log2, max, sign, trunc } = Math;

export const FLOATS = ['float32', 'float64', 'float16'];
export const INTEGERS = ['int32', 'int64', 'uint32', 'uint64', 'int16', 'uint16', 'int8', 'uint8'];
export const DTYPES = [...FLOATS, ...INTEGERS, 'bool'];

export const isFloat = (dtype) => dtype.startsWith('float');
export const isSigned = (dtype) => dtype.startsWith('int');
export const bitsOf = (dtype) => (dtype === 'bool' ? 8 : Number(dtype.replace(/\D+/, '')));

/** The least and greatest value of an integer dtype, as bigints. */
export function limitsOf(dtype) {
  const span = 1n << BigInt(bitsOf(dtype));
  return isSigned(dtype) ? [-span / 2n, span / 2n - 1n] : [0n, span - 1n];
}

/** The nearest float16, ties to even. */
function roundToHalf(value) {
  const magnitude = abs(value);
  if (magnitude >= 65520) return value * Infinity;
  if (!(magnitude > 0)) return value;
  const step = 2 ** (max(floor(log2(magnitude)), -14) - 10);
  const below = floor(magnitude / step);
  const rest = magnitude / step - below;
  const roundsUp = rest > 0.5 || (rest === 0.5 && below % 2 === 1);
  return sign(value) * (roundsUp ? below + 1 : below) * step;
}

/**
 * Gives the function that makes a value an element of `dtype`: floats round, integers wrap.
 * The dtype `'bigint'`, which the library lacks, holds any integer.
 */
export function storeAs(dtype) {
  if (dtype === 'bool') return (value) => (toNumber(value) === 0 ? 0 : 1);
  if (dtype === 'bigint') return toBigInt;
  if (dtype === 'float64') return toNumber;
  if (dtype === 'float32') return (value) => fround(toNumber(value));
  if (dtype === 'float16') return (value) => roundToHalf(toNumber(value));
  const bits = bitsOf(dtype);
  const wrap = isSigned(dtype) ? BigInt.asIntN : BigInt.asUintN;
  const element = bits === 64 ? toBigInt : toNumber;
  return (value) => element(wrap(bits, toBigInt(value)));
}

/** Gives the function that widens an element for arithmetic: to a double, or to a bigint. */
export const loadAs = (dtype) => (isFloat(dtype) ? toNumber : toBigInt);

export function cast(x, dtype) {
  const store = storeAs(dtype);
  if (!isFloat(x.dtype) || !INTEGERS.includes(dtype)) {
    return { dtype, shape: x.shape, data: x.data.map((value) => store(value)) };
  }
  const [low, high] = limitsOf(dtype);
  const saturate = (value) => (value <= low ? low : value >= high ? high : trunc(value) || 0);
  return { dtype, shape: x.shape, data: x.data.map((value) => store(saturate(value))) };
}

export function promote(a, b) {
  if (a === b || b === 'bool') return a;
  if (a === 'bool') return b;
  if (isFloat(a) !== isFloat(b)) return isFloat(a) ? a : b;
  if (isFloat(a) || isSigned(a) === isSigned(b)) return bitsOf(a) > bitsOf(b) ? a : b;
  const [signed, unsigned] = isSigned(a) ? [a, b] : [b, a];
  if (unsigned === 'uint64') throw new Refusal('dtype', `no dtype holds ${a} and ${b}`);
  return `int${Math.max(bitsOf(signed), 2 * bitsOf(unsigned))}`;
}

export function requireFloat(dtype) {
  if (!isFloat(dtype)) throw new Refusal('dtype', `${dtype} is not a float dtype`);
}

export function refuseBool(dtype) {
  if (dtype === 'bool') throw new Refusal('dtype', 'bool is not allowed');
}
