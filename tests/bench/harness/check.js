import { decoded } from '../workloads/half.js';

/** Says where `result` first differs from `expected`, or gives undefined. */
export function mismatch(result, expected, tolerance = 1e-6) {
  const got = decoded(result);
  if (got.length !== expected.length) return `${got.length} elements, not ${expected.length}`;
  for (let i = 0; i < got.length; i++) {
    if (got[i] === expected[i]) continue;
    const close =
      typeof got[i] === 'number' &&
      Math.abs(got[i] - expected[i]) <= tolerance * Math.max(1, Math.abs(expected[i]));
    if (!close) return `element ${i} is ${got[i]}, not ${expected[i]}`;
  }
  return undefined;
}
