/** Throws, naming the first difference, unless a contender's result is the loop's. */
export function requireEqual(actual: ArrayLike<number | bigint>, expected: Float32Array): void {
  if (actual.length !== expected.length) {
    throw new Error(`it gave ${actual.length} values, but the loop gave ${expected.length}`);
  }
  for (let at = 0; at < expected.length; at++) {
    if (actual[at] === expected[at]) continue;
    throw new Error(`value ${at} is ${actual[at]}, but the loop gave ${expected[at]}`);
  }
}
