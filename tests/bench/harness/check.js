import { decoded } from '../workloads/half.js';

const isFloats = (array) => array instanceof Float32Array || array instanceof Float64Array;

function mismatchInArray(result, reference, tolerance) {
  const [got, expected] = [decoded(result), decoded(reference)];
  if (got.length !== expected.length) return `${got.length} elements, not ${expected.length}`;
  // A relative tolerance would let a large index or count be wrong.
  const allowed = isFloats(expected) ? tolerance : 0;
  for (let i = 0; i < got.length; i++) {
    if (got[i] === expected[i]) continue;
    const close =
      typeof got[i] === 'number' &&
      Math.abs(got[i] - expected[i]) <= allowed * Math.max(1, Math.abs(expected[i]));
    if (!close) return `element ${i} is ${got[i]}, not ${expected[i]}`;
  }
  return undefined;
}

/** Says where `result`, an array or arrays by name, first differs from `expected`, if it does. */
export function mismatch(result, expected, tolerance = 1e-6) {
  if ('length' in expected) return mismatchInArray(result, expected, tolerance);
  for (const [name, array] of Object.entries(expected)) {
    const found = mismatchInArray(result[name], array, tolerance);
    if (found) return `${name}: ${found}`;
  }
  return undefined;
}
