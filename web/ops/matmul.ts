import { call } from '../runtime/call.js';
import { ops } from '../runtime/schema.js';
import type { Product } from './signatures.js';

/** The matrix product over the last two axes. Leading axes broadcast; vectors follow NumPy. */
export const matmul: Product = (a, b, options) => call(ops.matmul, [a, b], options);
