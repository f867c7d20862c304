import { inspect } from 'node:util';
import { arange, init, tensor, zeros } from 'strew';

beforeAll(() => init());

test('a small tensor prints its rows and dtype', () => {
  const printed = `${tensor(
    [
      [1, 2],
      [3, 4],
    ],
    { dtype: 'int32' },
  )}`;
  expect(printed).toMatch(/\[\[1, 2\],\n +\[3, 4\]\]/);
  expect(printed).toContain('int32');
});

test('a float32 prints without the noise of widening', () => {
  expect(`${tensor([0.1, NaN, -Infinity])}`).toMatch(/\[ *0\.1, +NaN, +-Inf/i);
});

test('a large tensor prints short, with both ends', () => {
  expect(`${arange(1_000_000)}`).toMatch(/\[ *0, .*(\.\.\.|…).* 999999\]/s);
  expect(`${zeros([300, 300, 30])}`.length).toBeLessThan(3000);
  expect(`${zeros([2_000_000_000, 0])}`.length).toBeLessThan(200);
});

test('console.log shows the same', () => {
  const x = tensor([1n, 2n]);
  expect(inspect(x)).toBe(x.toString());
});

test('a disposed tensor says so, and does not throw', () => {
  const x = tensor(1);
  x.dispose();
  expect(inspect(x)).toMatch(/disposed/);
});
