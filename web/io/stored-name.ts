import { formatError } from './format-errors.js';

/**
 * The longest name that a file may hold. V8 hashes any longer string by its length alone, so a file
 * with many such names would make building a Map of them take quadratic time.
 */
export const MAX_NAME_BYTES = 16_383;

export function checkNameLength(op: string, bytes: number): void {
  if (bytes <= MAX_NAME_BYTES) return;
  throw formatError(op, `a name in the file has ${bytes} bytes; the limit is ${MAX_NAME_BYTES}`);
}
