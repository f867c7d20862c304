import { readFileSync } from 'node:fs';
import * as strew from 'strew';
import { readSafetensors, writeSafetensors } from 'strew/io';
import * as optim from 'strew/optim';
import { FLOATS, storeAs } from '../reference/dtypes.js';
import { range } from '../reference/plain.js';
import { assertClose } from '../support/compare.js';
import { toTensor } from '../support/device.js';
import { seededRandom } from '../support/draw.js';
import { expectError, expectNoLeak, expectTensor, toPlain } from '../support/expect.js';
import { describeShared, readShared } from '../support/shared.js';
import { train } from './reference.js';
import { firstSteps, laterSteps, OPTIONS, START } from './scenario.js';

const { full, memory, scope, tensor, zeros } = strew;
const { Adagrad, Adam } = optim;
const LIMIT = 2 ** 30;

beforeAll(() => strew.init());
afterEach(() => strew.init({ maxMemoryBytes: LIMIT }));

/** The bytes of a parameter and of its optimiser's state. */
const saved = (parameter, optimizer) =>
  scope(() => writeSafetensors({ parameter, ...optimizer.state() }));

describeShared('cases', 'optimisers', () => {
  test('end where those of PyTorch do', () => {
    const cases = JSON.parse(readShared('cases', 'optimizers.json'));
    expect(cases).toHaveLength(4);
    for (const { optimizer: name, rate, start, steps, expected } of cases) {
      const parameter = toTensor(strew, start);
      const optimizer = new optim[name](parameter, { rate });
      for (const { ids, gradient } of steps) {
        if (ids) optimizer.stepRows(toTensor(strew, ids), toTensor(strew, gradient));
        else optimizer.step(toTensor(strew, gradient));
      }
      assertClose(name, toPlain(parameter), expected);
    }
  });
});

describe.each(['Adam', 'Adagrad'])('%s', (name) => {
  const Optimizer = optim[name];

  test.each(FLOATS)('follows the rule in %s, at any width', (dtype) => {
    const next = seededRandom(1);
    const store = storeAs(dtype === 'float16' ? 'float32' : dtype);
    // Quarters, whose sums are exact.
    const values = (count) => range(count).map(() => Math.floor(next() * 25) / 4 - 3);
    const tuned = {
      rate: 0.25,
      epsilon: 0.125,
      ...(name === 'Adam' && { beta1: 0.5, beta2: 0.75 }),
    };
    for (const [rows, width] of [
      [1, 1],
      [300, 1],
      [9, 3],
      [5, 0],
      [2000, 6],
      [40, 64],
      [3, 523],
    ]) {
      const options = { ...(rows % 2 ? tuned : {}), weightDecay: width % 3 ? 0 : 0.25 };
      const start = values(rows * width);
      const steps = [7, undefined, 0, 120, undefined].map((count) => ({
        ids: count === undefined ? undefined : range(count).map(() => Math.floor(next() * rows)),
        gradient: values((count ?? rows) * width),
      }));
      expectNoLeak(() => {
        const parameter = tensor(start, { dtype, shape: [rows, width] });
        const optimizer = new Optimizer(parameter, options);
        for (const { ids, gradient } of steps) {
          const given = tensor(gradient, { shape: [ids?.length ?? rows, width] });
          if (ids) optimizer.stepRows(ids, given);
          else optimizer.step(given);
        }
        const data = train(name, options, start, width, steps, store).map(storeAs(dtype));
        assertClose(`[${rows}, ${width}]`, toPlain(parameter), {
          dtype,
          shape: [rows, width],
          data,
        });
      });
    }
  });

  test('takes a scalar, ids of any rank, bounds and a new rate', () => {
    const scalar = tensor(1);
    const optimizer = new Optimizer(scalar, { epsilon: 0 });
    optimizer.rate = 0.5;
    optimizer.step(4);
    expect([scalar.item(), optimizer.rate]).toEqual([expect.closeTo(0.5, 6), 0.5]);

    const table = zeros([3]);
    new Optimizer(table, { rate: 1 }).stepRows(
      [
        [2, -1],
        [7, 2],
      ],
      [
        [1, 9],
        [9, -3],
      ],
      { bounds: 'skip' },
    );
    expectTensor(table, [0, 0, expect.closeTo(1, 5)]);
  });

  test('changes no other tensor', () => {
    const parameter = tensor(START);
    const view = strew.reshape(parameter, [-1]);
    const optimizer = new Optimizer(parameter);
    const before = optimizer.state();
    const resumed = new Optimizer(tensor(START), { state: before });
    const bytes = writeSafetensors(before);
    for (const each of [optimizer, resumed]) firstSteps(each);
    expectTensor(view, START.flat());
    expect(writeSafetensors(before)).toEqual(bytes);
    expect(parameter.toArray()).not.toEqual(START);
  });

  test('takes the parameter itself as its gradient', () => {
    const [a, b] = [tensor(START), tensor(START)];
    new Optimizer(a).stepRows([2, 1, 0], a);
    new Optimizer(b).stepRows([2, 1, 0], START);
    expectTensor(a, b.toArray());
  });

  test.each(['float32', 'float16'])(
    'needs room for only the batch of a %s table',
    async (dtype) => {
      const table = zeros([200_000, 8], { dtype });
      const optimizer = new Optimizer(table, { rate: 1 });
      await strew.init({ maxMemoryBytes: memory().bytes + 2 ** 14 });
      for (let step = 0; step < 3; step++) {
        scope(() => optimizer.stepRows([199_999, 5, 5], full([3, 8], 1, { dtype })));
      }
      expect(
        strew
          .gather(table, [4, 5])
          .toArray()
          .map(([first]) => Math.sign(first)),
      ).toEqual([0, -1]);
      for (const resource of [table, optimizer]) resource.dispose();
    },
  );

  test('changes all or nothing when memory runs out', async () => {
    const parameter = full([500, 4], 1, { dtype: 'float16' });
    const optimizer = new Optimizer(parameter);
    const [ids, gradient] = [
      strew.randomInt([300], 500, { seed: 1 }),
      full([300, 4], 1, { dtype: 'float64' }),
    ];
    // With these held, a step must copy everything first.
    const held = [strew.reshape(parameter, [-1]), optimizer.state()];
    const before = saved(parameter, optimizer);
    const { bytes } = memory();
    let failures = 0;
    for (; ; failures++) {
      await strew.init({ maxMemoryBytes: bytes + 1 + 500 * failures });
      try {
        optimizer.stepRows(ids, gradient);
        break;
      } catch (error) {
        expect([error.code, memory().bytes]).toEqual(['memory', bytes]);
        expect(saved(parameter, optimizer)).toEqual(before);
      }
    }
    expect(failures).toBeGreaterThan(20);
    expect(saved(parameter, optimizer)).not.toEqual(before);
    expect(saved(strew.reshape(held[0], [500, 4]), { state: () => held[1] })).toEqual(before);
  });

  test('refuses a bad step, and changes nothing', () => {
    const parameter = tensor(START);
    const optimizer = new Optimizer(parameter);
    firstSteps(optimizer);
    const before = saved(parameter, optimizer);
    const row = [1, 1, 1];
    expectError(() => optimizer.step(row), 'shape', `${name}.step: gradient has shape [3]`);
    expectError(() => optimizer.step(), 'argument', 'gradient');
    expectError(() => optimizer.step(START.map(() => Int32Array.from(row))), 'dtype', 'gradient');
    expectError(
      () => optimizer.stepRows([0, 3], [row, row]),
      'index',
      `${name}.stepRows: ids[1] is 3`,
    );
    expectError(() => optimizer.stepRows([0], [row, row]), 'shape', 'need [1, 3]');
    expectError(() => optimizer.stepRows(undefined, START), 'argument', 'ids');
    expectError(() => optimizer.stepRows([0], [row], { rate: 1 }), 'argument', 'rate');
    expectError(() => Object.assign(optimizer, { rate: -1 }), 'argument', 'rate');
    const stepping = (gradient) => optimizer.step(gradient) ?? strew.sum(gradient);
    expectError(() => strew.grad(stepping)(START), 'argument', 'no gradient');
    expectError(() => strew.compile(stepping)([1]), 'shape', `${name}.step`);
    expect(saved(parameter, optimizer)).toEqual(before);
  });

  test('refuses a bad parameter, option or state', () => {
    const [parameter, integers] = [tensor(START), strew.arange(3)];
    const making = (options) => () => new Optimizer(parameter, options);
    expectError(() => new Optimizer(START), 'argument', `${name}: parameter`);
    expectError(() => new Optimizer(integers), 'dtype', 'parameter');
    for (const options of [
      { rate: -1 },
      { rate: NaN },
      { rate: '1' },
      { epsilon: Infinity },
      { beta1: 1 },
      { beta2: -0.1 },
      { lr: 1 },
      { state: 1 },
    ]) {
      expectError(making(options), 'argument', Object.keys(options)[0]);
    }
    const stateOf = (like) => ({ state: new Optimizer(like).state() });
    expectError(
      making(stateOf(zeros([9]))),
      'shape',
      /state\.\w+ has shape \[9\], but needs \[3, 3\]/,
    );
    expectError(making(stateOf(zeros([3, 3], { dtype: 'float64' }))), 'dtype', 'needs float32');
    const other = new (name === 'Adam' ? Adagrad : Adam)(parameter);
    expectError(making({ state: other.state() }), 'argument', /state\.\w+ is missing/);
  });

  test('is freed as a tensor is, and leaves its parameter', () => {
    const parameter = tensor(START);
    expectNoLeak(() => firstSteps(new Optimizer(parameter)));
    const before = memory().tensors;
    const [returned] = scope(() => [new Optimizer(parameter)]);
    const kept = [];
    scope(() => kept.push(strew.keep(new Optimizer(parameter))));
    for (const optimizer of [returned, ...kept]) {
      firstSteps(optimizer);
      optimizer.dispose();
      expectError(() => optimizer.step(START), 'disposed', 'optimiser');
      expectError(() => optimizer.state(), 'disposed', 'optimiser');
    }
    expect(memory().tensors).toBe(before);
    const orphan = new Optimizer(parameter);
    parameter.dispose();
    expectError(() => orphan.step(START), 'disposed', 'parameter');
  });

  test.each(FLOATS)('resumes from a file with the same bits, in %s', (dtype) => {
    const parameter = tensor(START, { dtype });
    const optimizer = new Optimizer(parameter, OPTIONS);
    firstSteps(optimizer);
    const file = readSafetensors(saved(parameter, optimizer));
    const resumed = new Optimizer(file.parameter, { ...OPTIONS, state: file });
    for (const each of [optimizer, resumed]) laterSteps(each);
    expect(saved(file.parameter, resumed)).toEqual(saved(parameter, optimizer));
  });

  test('still writes, and resumes from, its stored sample', () => {
    const sample = readSafetensors(
      readFileSync(new URL(`samples/${name.toLowerCase()}.safetensors`, import.meta.url)),
    );
    const parameter = tensor(START);
    const optimizer = new Optimizer(parameter, OPTIONS);
    firstSteps(optimizer);
    const state = { parameter, ...optimizer.state() };
    expect(Object.keys(state).sort()).toEqual(Object.keys(sample).sort());
    for (const key in sample) assertClose(key, toPlain(state[key]), toPlain(sample[key]));

    laterSteps(optimizer);
    laterSteps(new Optimizer(sample.parameter, { ...OPTIONS, state: sample }));
    assertClose('parameter', toPlain(sample.parameter), toPlain(parameter));
  });
});

test('stepRows sums any number of duplicates accurately', () => {
  for (const count of [33, 1000, 3_000_000]) {
    expectNoLeak(() => {
      // With no decay, the mean is the summed gradient itself.
      const optimizer = new Adam(zeros([2]), { beta1: 0 });
      optimizer.stepRows(full([count], 1, { dtype: 'int32' }), full([count], 47.6));
      const total = optimizer.state().mean.data()[1];
      expect(Math.abs(total / (count * Math.fround(47.6)) - 1)).toBeLessThan(2e-6);
    });
  }
});

test("Adam's count of steps is never negative, and never wraps", () => {
  const parameter = zeros([1]);
  const resumedAt = (step) => new Adam(parameter, { state: { mean: [0], meanSquare: [0], step } });
  expectError(() => resumedAt(-1), 'argument', 'state.step');
  const optimizer = resumedAt(2 ** 31 - 1);
  optimizer.step([1]);
  expectTensor(optimizer.state().step, 2 ** 31 - 1, 'int32');
});
