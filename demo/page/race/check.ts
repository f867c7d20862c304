/** Sums in another order round differently. Results are about 1 in size. */
const TOLERANCE = 1e-4;

/** Throws, naming the first difference, unless a contender's result is the loop's. */
export function requireAgreement(actual: ArrayLike<number | bigint>, expected: Float32Array): void {
  if (actual.length !== expected.length) {
    throw new Error(`it gave ${actual.length} values, but the loop gave ${expected.length}`);
  }
  for (let at = 0; at < expected.length; at++) {
    const allowed = TOLERANCE * Math.max(1, Math.abs(expected[at]));
    if (Math.abs(Number(actual[at]) - expected[at]) <= allowed) continue;
    throw new Error(`value ${at} is ${actual[at]}, but the loop gave ${expected[at]}`);
  }
}
