// Element-wise comparisons, with NumPy broadcasting. Integers are compared exactly with any dtype.

import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Binary, Unary } from './signatures.js';

/** `x < y`, as bool. */
export const less: Binary<'bool'> = (x, y) => call(ops.less, [x, y]);

/** `x > y`, as bool. */
export const greater: Binary<'bool'> = (x, y) => call(ops.greater, [x, y]);

/** `x == y`, as bool. */
export const equal: Binary<'bool'> = (x, y) => call(ops.equal, [x, y]);

/** `x != y`, as bool; true where either is NaN. */
export const notEqual: Binary<'bool'> = (x, y) => call(ops.notEqual, [x, y]);

/** `x <= y`, as bool. */
export const lessEqual: Binary<'bool'> = (x, y) => call(ops.lessEqual, [x, y]);

/** `x >= y`, as bool. */
export const greaterEqual: Binary<'bool'> = (x, y) => call(ops.greaterEqual, [x, y]);

/** Whether each element is NaN, as bool. */
// biome-ignore lint/suspicious/noShadowRestrictedNames: the op has JavaScript's name for the test
export const isNaN: Unary<'bool'> = (x) => call(ops.isNaN, [x]);
