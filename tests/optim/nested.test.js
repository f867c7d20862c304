// One optimiser for a nested model.
import { readFileSync } from 'node:fs';
import * as strew from 'strew';
import { readSafetensors, writeSafetensors } from 'strew/io';
import * as optim from 'strew/optim';
import { assertClose } from '../support/compare.js';
import { expectError, expectNoLeak, expectTensor, toPlain } from '../support/expect.js';

const { compile, grad, scope, tensor, zeros } = strew;
const { Adam } = optim;

beforeAll(() => strew.init());

const checked = (name, body) => test(name, () => expectNoLeak(body));
const OPTIONS = { rate: 0.125, weightDecay: 0.25 };

const newModel = () => ({
  table: tensor([1, -2, 3, 0.5, 4, 4], { shape: [3, 2] }),
  layers: [{ w: tensor([1, 2], { dtype: 'float16' }), b: undefined }, { w: tensor(3) }],
  unused: [],
});
const leavesOf = ({ table, layers }) => [table, ...layers.map(({ w }) => w)];
const valuesOf = (model) => leavesOf(model).map((leaf) => leaf.toArray());
const loss = ({ table, layers }) => table.matmul(layers[0].w).sub(layers[1].w).pow(2).mean();
const everything = (model, optimizer) =>
  scope(() => writeSafetensors({ ...leavesOf(model), ...optimizer.state() }));

function train(model, optimizer, steps = 2) {
  for (let step = 0; step < steps; step++) optimizer.step(grad(loss)(model)[0]);
}

describe.each(['Adam', 'Adagrad'])('%s', (name) => {
  const Optimizer = optim[name];

  checked('gives the bits of one optimiser for each parameter', () => {
    const [model, twin] = [newModel(), newModel()];
    const optimizer = new Optimizer(model, OPTIONS);
    const each = leavesOf(twin).map((leaf) => new Optimizer(leaf, OPTIONS));
    for (const rate of [0.125, 0.5, 0.25]) {
      for (const one of [optimizer, ...each]) one.rate = rate;
      train(model, optimizer, 1);
      for (const [at, slope] of leavesOf(grad(loss)(twin)[0]).entries()) each[at].step(slope);
    }
    const rows = tensor([1, 2, 3, 4], { shape: [2, 2] });
    optimizer.stepRows(
      { table: [2, 2], layers: [{ w: [1] }] },
      { table: rows, layers: [{ w: [5] }, { w: 6 }], unused: [] },
    );
    each[0].stepRows([2, 2], rows);
    each[1].stepRows([1], [5]);
    each[2].step(6);
    expect(valuesOf(model)).toEqual(valuesOf(twin));
    expect(valuesOf(model)).not.toEqual(valuesOf(newModel()));
  });

  checked('resumes bit for bit', () => {
    const model = newModel();
    const optimizer = new Optimizer(model, OPTIONS);
    train(model, optimizer);
    const [file, twin] = [readSafetensors(everything(model, optimizer)), newModel()];
    for (const [at, leaf] of leavesOf(twin).entries()) leaf.set(file[at]);
    const resumed = new Optimizer(twin, { ...OPTIONS, state: file });
    train(model, optimizer);
    train(twin, resumed);
    expect(everything(twin, resumed)).toEqual(everything(model, optimizer));
  });

  checked('still writes its stored sample', () => {
    const url = new URL(`samples/${name.toLowerCase()}-nested.safetensors`, import.meta.url);
    const model = newModel();
    const optimizer = new Optimizer(model, OPTIONS);
    train(model, optimizer);
    const [sample, state] = [readSafetensors(readFileSync(url)), optimizer.state()];
    expect(Object.keys(state).sort()).toEqual(Object.keys(sample).sort());
    for (const key in sample) assertClose(key, toPlain(state[key]), toPlain(sample[key]));
  });

  checked('stepRows decays only its rows, and a repeated one once', () => {
    const [table, twin] = [tensor([8, 8, 8]), tensor([8])];
    new Optimizer(table, OPTIONS).stepRows([1, 1], [0, 0]);
    new Optimizer(twin, OPTIONS).step([0]);
    expect(twin.item()).toBeLessThan(8);
    expectTensor(table, [8, twin.item(), 8]);
  });
});

checked('step takes what grad gives, with or without the list around it', () => {
  const square = (x) => x.pow(2).sum();
  const runs = [
    [(u) => u, (u) => grad(square)(u)],
    [(u) => [u], (u) => grad(square)(u)],
    [(u) => [u], (u) => grad(([x]) => square(x))([u])],
    [(u) => ({ u }), (u) => grad((model) => square(model.u))({ u })],
    [(u) => [u], () => [[1, 1]]],
  ];
  for (const [modelOf, gradientOf] of runs) {
    const u = tensor([1, 2]);
    new Adam(modelOf(u), { rate: 0.5, epsilon: 0, beta1: 0, beta2: 0 }).step(gradientOf(u));
    expectTensor(u, [0.5, 1.5]);
  }
});

checked('a compiled function may take the step', () => {
  const [model, twin] = [newModel(), newModel()];
  const [optimizer, eager] = [new Adam(model, OPTIONS), new Adam(twin, OPTIONS)];
  const step = compile(() => train(model, optimizer, 1));
  for (let call = 0; call < 3; call++) step();
  train(twin, eager, 3);
  assertClose('table', toPlain(model.table), toPlain(twin.table));
});

checked('the names of the state are dotted, and never collide', () => {
  const namesOf = (model) => Object.keys(new optim.Adagrad(model).state());
  const named = (...names) => names.map((name) => `${name}.sumOfSquares`);
  expect(namesOf([zeros([1]), { 'fc.w': zeros([1]) }])).toEqual(named('0', '1.fc.w'));
  expect(namesOf({ 'a.b': zeros([1]), a: { b: zeros([1]) } })).toEqual(named('a\\.b', 'a.b'));
  expect(namesOf([{ ['__proto__']: zeros([1]) }])).toEqual(named('0.__proto__'));
});

describe('a step that fails changes nothing:', () => {
  const whole = (last) => ({
    table: Array(3).fill([1, 1]),
    layers: [{ w: [1, 1] }, last],
    unused: [],
  });
  const rowsOfW = { ...whole(), layers: [{ w: [1] }, { w: 1 }] };

  test.each([
    [(o) => o.step(whole({ w: [1, 2] })), 'shape', 'Adam.step: layers.1.w: gradient has shape [2]'],
    [(o) => o.step(whole({ w: 'one' })), 'argument', 'layers.1.w: gradient'],
    [(o) => o.step(whole({})), 'argument', 'gradient.layers.1.w is missing'],
    [(o) => o.step(whole({ w: 1, v: 1 })), 'argument', 'gradient.layers.1.v is not in the model'],
    [(o) => o.step(whole([1])), 'argument', 'a plain object, as in the model'],
    [(o) => o.step(1), 'argument', 'a plain object, as in the model'],
    [(o) => o.stepRows([0], rowsOfW), 'argument', 'ids is'],
    [(o) => o.stepRows({ tables: [0] }, rowsOfW), 'argument', 'ids.tables is not in the model'],
    [(o) => o.stepRows({ layers: [{ w: [2] }] }, rowsOfW), 'index', 'layers.0.w: ids[0] is 2'],
  ])('%s', (step, code, words) =>
    expectNoLeak(() => {
      const model = newModel();
      const optimizer = new Adam(model);
      const before = everything(model, optimizer);
      expectError(() => step(optimizer), code, words);
      expect(everything(model, optimizer)).toEqual(before);
    }),
  );

  test('with no room to copy a later parameter that is shared', async () => {
    const model = [zeros([1]), zeros([1_000_000])];
    const [view, optimizer] = [model[1].reshape([-1]), new Adam(model)];
    await strew.init({ maxMemoryBytes: strew.memory().bytes + 1_000_000 });
    expectError(() => optimizer.stepRows([[0], [0]], [[1], [1]]), 'memory');
    await strew.init({ maxMemoryBytes: 2 ** 30 });
    expectTensor(model[0], [0]);
    for (const part of [...model, view, optimizer]) part.dispose();
  });
});

checked('a model that cannot be trained is an error that names the part', () => {
  const [w, ids] = [zeros([1]), strew.arange(1)];
  const looped = { w: [] };
  looped.w.push(looped);
  expectError(() => new Adam({ w, ids }), 'dtype', 'parameter.ids has dtype int32');
  expectError(() => new Adam({ w, rate: 0.1 }), 'argument', 'parameter.rate is 0.1');
  expectError(() => new Adam({ w, tied: [w] }), 'argument', 'the same tensor as parameter.w');
  expectError(() => new Adam({ layers: [] }), 'argument', 'at least one tensor');
  expectError(() => new Adam(looped), 'argument', 'nested at most');
  expectError(() => new Adam({ w }, { state: {} }), 'argument', 'state.w.meanSquare is missing');
  expectError(() => new Adam(w, { weightDecay: -1 }), 'argument', 'weightDecay');
});
