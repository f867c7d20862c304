// A float16 parameter is trained through a float32 copy, `master`, in the optimiser's state.
import { readFileSync } from 'node:fs';
import {
  cast,
  full,
  init,
  randomInt,
  randomNormal,
  scatterInPlace,
  scope,
  sub,
  tensor,
} from 'strew';
import { readSafetensors, writeSafetensors } from 'strew/io';
import * as optim from 'strew/optim';
import { assertClose } from '../support/compare.js';
import { expectError, expectNoLeak, expectTensor, toPlain } from '../support/expect.js';
import { firstSteps, laterSteps, OPTIONS, START } from './scenario.js';

const HALF = { dtype: 'float16' };

const sampleOf = (name) =>
  readSafetensors(
    readFileSync(new URL(`samples/${name.toLowerCase()}.safetensors`, import.meta.url)),
  );

beforeAll(() => init());

test.each(['step', 'stepRows'])('steps below the last digit of float16 add up, in %s', (method) => {
  const parameter = tensor([4.5], HALF);
  const optimizer = new optim.Adam(parameter);
  const ids = method === 'stepRows' ? [[0]] : [];
  for (let step = 0; step < 1500; step++) scope(() => optimizer[method](...ids, sub(parameter, 3)));
  // The same steps in float32 end at 3.378.
  expect(parameter.item()).toBeCloseTo(3.378, 2);
});

describe.each(['Adam', 'Adagrad'])('%s', (name) => {
  const Optimizer = optim[name];

  test.each([1, 3, 4, 261])('the master has the bits of a float32 run, at width %i', (width) => {
    expectNoLeak(() => {
      const half = cast(randomNormal([20, width], { seed: 1 }), 'float16');
      const single = cast(half, 'float32');
      const optimizers = [half, single].map(
        (parameter) => new Optimizer(parameter, { rate: 1e-4 }),
      );
      expect(optimizers[0].state().master.data()).toEqual(single.data());
      for (let seed = 0; seed < 10; seed++) {
        for (const optimizer of optimizers) {
          optimizer.step(randomNormal([20, width], { seed }));
          optimizer.stepRows(randomInt([9], 20, { seed }), randomNormal([9, width], { seed }));
        }
      }
      const { master, ...rest } = optimizers[0].state();
      expect(master.data()).toEqual(single.data());
      expect(half.bytes()).toEqual(cast(single, 'float16').bytes());
      expect(writeSafetensors(rest)).toEqual(writeSafetensors(optimizers[1].state()));
    });
  });

  test.each([
    ['set', (parameter, values) => parameter.set(values)],
    [
      'scatterInPlace',
      (parameter, values) => scatterInPlace(parameter, [1, 4], [values[1], values[4]]),
    ],
  ])('a step keeps what %s has changed, and the digits of the rest', (_, change) => {
    const ones = full([5], 1);
    for (const step of [(o) => o.step(ones), (o) => o.stepRows([4, 3, 2, 1, 0], ones)]) {
      const parameter = full([5], 4.5, HALF);
      const optimizer = new Optimizer(parameter, { rate: 1e-4 });
      step(optimizer);
      const moved = optimizer.state().master.data()[0];
      expect(moved).toBeLessThan(4.5);

      // The second new value is the next float16 after 4.5.
      const values = [4.5, -7, 4.5, 4.5, 4.5 + 2 ** -8];
      change(parameter, values);
      optimizer.rate = 0;
      step(optimizer);
      expectTensor(parameter, values, 'float16');
      expectTensor(optimizer.state().master, [moved, -7, moved, moved, values[4]]);
    }
  });

  test('a parameter that was repaired after a NaN trains on', () => {
    const parameter = tensor([NaN, Infinity], HALF);
    const optimizer = new Optimizer(parameter, { rate: 0.5 });
    parameter.set([1, 2]);
    optimizer.step([1, 1]);
    expectTensor(parameter, [0.5, 1.5], 'float16');
  });

  test('the state of another checkpoint does not replace the parameter', () => {
    const state = new Optimizer(tensor([1, 2], HALF)).state();
    const parameter = tensor([5, 6], HALF);
    new Optimizer(parameter, { rate: 0.5, state }).stepRows([1], [1]);
    expectTensor(parameter, [5, 5.5], 'float16');
  });

  test('a plain gradient is not rounded to float16', () => {
    const parameter = tensor([1, 1], HALF);
    new Optimizer(parameter, { rate: 0.5, epsilon: 0 }).step([1e-9, -1e6]);
    expectTensor(parameter, [0.5, 1.5], 'float16');
  });

  test('a master of the wrong shape or dtype is refused', () => {
    const parameter = tensor([1, 2], HALF);
    const state = new Optimizer(parameter).state();
    const resuming = (master) => () => new Optimizer(parameter, { state: { ...state, master } });
    expectError(resuming([1]), 'shape', 'state.master');
    expectError(resuming(parameter), 'dtype', 'state.master');
  });

  test('a stored state without a master takes it from the parameter', () => {
    const sample = sampleOf(name);
    const half = cast(sample.parameter, 'float16');
    const single = cast(half, 'float32');
    for (const parameter of [half, single])
      laterSteps(new Optimizer(parameter, { ...OPTIONS, state: sample }));
    expect(half.bytes()).toEqual(cast(single, 'float16').bytes());
  });

  test('still writes, and resumes from, its stored sample with a master', () => {
    const sample = sampleOf(`${name}-float16`);
    const parameter = tensor(START, HALF);
    const optimizer = new Optimizer(parameter, OPTIONS);
    firstSteps(optimizer);
    const state = { parameter, ...optimizer.state() };
    expect(Object.keys(state).sort()).toEqual(Object.keys(sample).sort());
    for (const key in sample) assertClose(key, toPlain(state[key]), toPlain(sample[key]));

    const resumed = new Optimizer(sample.parameter, { ...OPTIONS, state: sample });
    expect(resumed.state().master.data()).toEqual(sample.master.data());
    for (const each of [optimizer, resumed]) laterSteps(each);
    assertClose('master', toPlain(resumed.state().master), toPlain(optimizer.state().master));
  });
});
