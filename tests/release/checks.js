// The assertions that the programs in this folder share.
import assert from 'node:assert/strict';
import { StrewError, Tensor } from 'strew';

export const same = assert.deepEqual;

export function holds(t, values, dtype = 'float32') {
  assert.ok(t instanceof Tensor);
  same([t.toArray(), t.dtype], [values, dtype]);
}

export function near(t, values) {
  const found = t instanceof Tensor ? t.data() : t;
  same(found.length, values.length);
  for (const [i, value] of found.entries()) {
    assert.ok(Math.abs(value - values[i]) < 1e-5, `element ${i} is ${value}, not ${values[i]}`);
  }
}

export const withCode = (code) => (error) => error instanceof StrewError && error.code === code;
export const fails = (code, call) => assert.throws(call, withCode(code));
export const rejects = (code, promise) => assert.rejects(promise, withCode(code));
