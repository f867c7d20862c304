import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Unary } from './signatures.js';

/** The same values, through which no gradient flows. Nothing is copied. */
export const stopGradient: Unary<'kept'> = (x) => call(ops.stopGradient, [x]);
