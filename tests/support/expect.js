import { expect } from '@jest/globals';
import { memory, StrewError, scope } from 'strew';

/**
 * Expects `call` to throw a StrewError with this code, whose message holds each of `parts` (a
 * string or a pattern), and to leave no tensor behind.
 */
export function expectError(call, code, ...parts) {
  const before = memory().tensors;
  let error;
  try {
    call();
  } catch (thrown) {
    error = thrown;
  }
  expect(error).toBeInstanceOf(StrewError);
  expect([code].flat().map((one) => `${one}: ${error.message}`)).toContain(
    `${error.code}: ${error.message}`,
  );
  for (const part of parts) expect(error.message).toMatch(part);
  expect(memory().tensors).toBe(before);
}

/** Expects a tensor to hold these nested values and, if given, to have this dtype. */
export function expectTensor(actual, values, dtype = actual.dtype) {
  expect({ dtype: actual.dtype, values: actual.toArray() }).toEqual({ dtype, values });
}

/** Expects `run`, in a scope, to leave as many tensors and bytes as it found. */
export function expectNoLeak(run) {
  const { tensors, bytes } = memory();
  scope(() => void run());
  expect(memory()).toMatchObject({ tensors, bytes });
}

/** A wasm tensor as a plain one. */
export const toPlain = (t) => ({ dtype: t.dtype, shape: [...t.shape], data: Array.from(t.data()) });
