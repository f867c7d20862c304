// Assertions on plain tensors. They throw ordinary errors, so they work without Jest.

const { abs, max } = Math;
const { is } = Object;

/** A few units in the last place: room for another order of summation, or another `exp`. */
const TOLERANCES = { float16: 2e-3, float32: 4e-6, float64: 1e-13 };

/** A call or tensor as text short enough to read, and complete when it is small. */
export function describe(value) {
  if (Array.isArray(value)) {
    const rest = value.length > 48 ? `, … ${value.length} in all` : '';
    return `[${value.slice(0, 48).map(describe).join(', ')}${rest}]`;
  }
  if (typeof value === 'object' && value !== null) {
    const members = Object.entries(value).map(([key, item]) => `${key}: ${describe(item)}`);
    return `{ ${members.join(', ')} }`;
  }
  if (typeof value === 'string') return `'${value}'`;
  return typeof value === 'bigint' ? `${value}n` : is(value, -0) ? '-0' : String(value);
}

function assertEach(label, actual, expected, matches) {
  const signature = ({ dtype, shape }) => `${dtype} [${shape.join(', ')}]`;
  if (signature(actual) !== signature(expected) || actual.data.length !== expected.data.length) {
    throw new Error(`${label} is ${signature(actual)}, not ${signature(expected)}`);
  }
  const i = expected.data.findIndex((value, k) => !matches(actual.data[k], value));
  if (i < 0) return;
  throw new Error(
    `${label}[${i}] is ${describe(actual.data[i])}, not ${describe(expected.data[i])}\n` +
      `  actual:   ${describe(actual.data)}\n  expected: ${describe(expected.data)}`,
  );
}

/** Same dtype, shape and elements, down to the sign of zero. */
export function assertIdentical(label, actual, expected) {
  assertEach(label, actual, expected, is);
}

/** Integers are equal, and floats within rounding of their dtype (absolute below 1). */
export function assertClose(label, actual, expected, slack = 1) {
  const tolerance = TOLERANCES[expected.dtype] * slack;
  assertEach(
    label,
    actual,
    expected,
    (a, e) => is(a, e) || (tolerance > 0 && abs(a - e) / max(1, abs(e)) <= tolerance),
  );
}

/** Compares two outcomes, each `{ outputs }` or `{ error }`. */
export function assertOutcome(actual, expected, assertOutput) {
  if (actual.error?.code !== expected.error?.code) {
    const got = actual.error ? `${actual.error.code} error (${actual.error.message})` : 'result';
    throw new Error(`got a ${got}, not a ${expected.error?.code.concat(' error') ?? 'result'}`);
  }
  if (actual.outputs?.length !== expected.outputs?.length) {
    throw new Error(`got ${actual.outputs.length} outputs, not ${expected.outputs.length}`);
  }
  for (const [i, output] of (expected.outputs ?? []).entries()) {
    assertOutput(`output ${i}`, actual.outputs[i], output);
  }
}

/** Runs `check`, and adds the call to the message of what it throws. */
export async function explaining({ op, args }, check) {
  try {
    await check();
  } catch (error) {
    error.message += `\n  in ${op}(${args.map(describe).join(', ')})`;
    throw error;
  }
}
