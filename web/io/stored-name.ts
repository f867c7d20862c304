import { formatError } from './format-errors.js';

/** V8 hashes a longer string by its length alone, which makes a map of such names quadratic. */
export const MAX_NAME_BYTES = 16_383;

export function checkNameLength(op: string, bytes: number): void {
  if (bytes <= MAX_NAME_BYTES) return;
  throw formatError(op, `a name in the file has ${bytes} bytes; the limit is ${MAX_NAME_BYTES}`);
}
