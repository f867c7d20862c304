// Arithmetic between a float16 tensor and a number that float16 cannot hold.
import * as strew from 'strew';
import { storeAs } from '../reference/dtypes.js';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';

const { compile, div, grad, mul, sum, tensor } = strew;
const half = (values) => tensor(values, { dtype: 'float16' });
const toHalf = (value) => storeAs('float16')(Math.fround(value));

beforeAll(() => strew.init());

test.each([
  ['div', (a, b) => a / b, 50_000, 100_000],
  ['div', (a, b) => a / b, 2 ** -10, 1e-7],
  ['mul', (a, b) => a * b, 2 ** -10, 1e5],
  ['mul', (a, b) => a * b, 1000, 1e-8],
  ['mul', (a, b) => a * b, 1000, 1e-6],
  ['mul', (a, b) => a * b, 0, -1e9],
  ['add', (a, b) => a + b, -60_000, 70_000],
  ['sub', (a, b) => a - b, 60_000, 70_000],
  ['floorDiv', (a, b) => Math.floor(a / b), 5, 70_001],
  ['pow', (a, b) => a ** b, 0, 1e-9],
])('%s rounds only its result (%#)', (name, exact, value, number) => {
  const op = strew[name];
  const x = half([value]);
  const [stored] = x.data();
  const both = (t) => [op(t, number), op(number, t)];
  for (const run of [both, compile(both)]) {
    const [left, right] = run(x);
    expectTensor(left, [toHalf(exact(stored, number))], 'float16');
    expectTensor(right, [toHalf(exact(number, stored))], 'float16');
  }
  expectNoLeak(() => both(x));
});

test('a mean by hand has a value and a gradient', () => {
  const x = half([24_576, 8192]);
  expectTensor(div(sum(x), 65_536n), 0.5, 'float16');
  const [slope] = grad((t) => mul(div(sum(t), 2 ** 17), 2 ** 10))(x);
  expectTensor(slope, [2 ** -7, 2 ** -7], 'float16');
});

test('a number that float16 can hold is rounded first', () => {
  expectTensor(mul(half([3]), 1 + 2 ** -11), [3], 'float16');
});

test('a bad operand beside such a number is an error', () => {
  expectError(() => mul(null, 1e9), 'argument', 'mul: x');
});
