import { Adagrad, Adam } from 'strew/optim';
import { assertEqual, assertFails, assertHolds, filled, scrambled } from './harness.js';

async function assertNear(actual, expected) {
  const values = expected.data();
  const far = (await actual.read()).filter(
    (v, i) => !(Math.abs(v - values[i]) <= 2e-5 * (1 + Math.abs(v))),
  );
  assertEqual([actual.device, far], ['webgpu', new Float32Array()]);
}

export const training = {
  async 'a nested model with weight decay moves as on wasm, or not at all'(s) {
    for (const Optimizer of [Adam, Adagrad]) {
      const host = { table: s.tensor([1, -2, 3, 4], { shape: [2, 2] }), b: s.tensor([5]) };
      const moved = {
        table: await s.move(host.table, 'webgpu'),
        b: await s.move(host.b, 'webgpu'),
      };
      for (const model of [host, moved]) {
        const optimizer = new Optimizer(model, { rate: 0.25, weightDecay: 0.5 });
        optimizer.stepRows(
          { table: [1, 1] },
          {
            table: [
              [1, 2],
              [3, -4],
            ],
            b: [1],
          },
        );
        const gradient = {
          table: [
            [1, 2],
            [3, 4],
          ],
          b: [-2],
        };
        await assertFails(
          () => optimizer.stepRows({ b: [1] }, gradient),
          'index',
          'b: ids[0] is 1',
        );
        optimizer.step(gradient);
        optimizer.dispose();
      }
      for (const name in host) await assertNear(moved[name], host[name]);
    }
  },

  async 'the gradient of a float16 table adds up in float32, as on wasm'(s) {
    const wide = (x) => s.sum(s.cast(x, 'float32'));
    const uses = [
      (table) => wide(table),
      (table) => wide(s.gather(table, [1, 1])),
      (table) => wide(s.slice(table, [1], [2])),
      (table) => wide(s.embeddingBag(table, [[0, 1]])),
      (table) => wide(s.embeddingBag(table, [[0, 1]], { reduce: 'max' })),
    ];
    for (const rows of [2, 40]) {
      const table = s.full([rows, 4], 1, { dtype: 'float16' });
      const moved = await s.move(table, 'webgpu');
      for (const use of uses) {
        // In float16, adding 1 to 2048 changes nothing.
        const loss = (x) =>
          [1, 1, 1, 1, 2048].map((factor) => s.mul(use(x), factor)).reduce((a, b) => s.add(a, b));
        const [[expected], [gradient]] = [table, moved].map((x) => s.own(s.grad(loss)(x)));
        assertEqual(
          [gradient.dtype, gradient.device, expected.data()[4] % 1026],
          ['float16', 'webgpu', 0],
        );
        await assertHolds(gradient, expected.data());
      }
    }
  },

  async 'a table of bytes gives the gradients that it gives on wasm'(s) {
    const losses = [
      (w, codes) => s.nearest(codes, w, 2).values,
      (w, codes) => s.gatherReduce(codes, [0, 2], [0, 0], 1, { weights: w, reduce: 'max' }),
      (w, codes) => s.embeddingBag(codes, [0, 2], { offsets: [0], weights: w, reduce: 'prod' }),
      (w, codes) => {
        const table = { codes, scales: s.sum(w) };
        return s.gatherReduce(table, [0, 2], [0, 0], 1, { weights: s.cast(w, 'float16') });
      },
    ];
    for (const dtype of ['int8', 'uint8']) {
      const host = [s.tensor([2, 3]), s.tensor([1, 9, 4, 5, 7, 2], { dtype, shape: [3, 2] })];
      const moved = [await s.move(host[0], 'webgpu'), await s.move(host[1], 'webgpu')];
      for (const loss of losses) {
        const slope = ([w, codes]) => s.own(s.grad((x) => s.sum(loss(x, codes)))(w))[0];
        await assertNear(slope(moved), slope(host));
      }
    }
    await assertHolds(s.cast(await s.put(Int8Array.of(-128, 0, 127)), 'float32'), [-128, 0, 127]);
  },

  async "a fused product's gradient holds where the product leaves the floats"(s) {
    const many = Array.from({ length: 3000 }, (_, i) => (i < 1500 ? 4 : 0.25));
    for (const [factors, expected] of [
      [
        [2 ** -100, 2 ** -100],
        [2 ** -100, 2 ** -100],
      ],
      [
        [2 ** 100, -(2 ** 100), 0],
        [0, 0, -(2 ** 200)],
      ],
      [
        [2 ** 100, 3, 2 ** 100],
        [3 * 2 ** 100, 2 ** 200, 3 * 2 ** 100],
      ],
      [many, many.map((factor) => 1 / factor)],
    ]) {
      const [from, to] = [factors.map((_, i) => i), factors.map(() => 0)];
      const product = (x) => s.sum(s.gatherReduce(x, from, to, 1, { reduce: 'prod' }));
      const [gradient] = s.own(s.grad(product)(await s.put(factors)));
      await assertHolds(s.add(gradient, 0), Float32Array.from(expected));
    }
  },

  async 'the optimisers take the steps that they take on wasm, and resume'(s) {
    for (const [Optimizer, width] of [
      [Adam, 8],
      [Adam, 3],
      [Adagrad, 5],
    ]) {
      const normal = (seed, rows) => s.randomNormal([rows, width], { seed });
      const parameters = [normal(0, 50), await s.move(normal(0, 50), 'webgpu')];
      const before = s.stopGradient(parameters[1]);
      let state;
      for (const count of [7, 300]) {
        const optimizers = parameters.map((x) => new Optimizer(x, { rate: 0.1, state }));
        const ids = filled(Int32Array, count, (i) => scrambled(i, 5) * 9);
        for (const [at, optimizer] of optimizers.entries()) {
          const { device } = parameters[at];
          for (const seed of [1, 2]) {
            optimizer.step(await s.move(normal(seed, 50), device));
            optimizer.stepRows(
              await s.move(s.tensor(ids), device),
              await s.move(normal(seed, count), device),
            );
          }
        }
        const [expected, actual] = optimizers.map((optimizer) => optimizer.state());
        s.own([expected, actual].map(Object.values));
        for (const optimizer of optimizers) optimizer.dispose();
        await assertNear(parameters[1], parameters[0]);
        for (const name in expected) await assertNear(actual[name], expected[name]);
        state = expected;
      }
      await assertHolds(before, normal(0, 50).data());
    }
  },

  async 'a float16 parameter trains through its master, and keeps what the user changes'(s) {
    for (const [Optimizer, width] of [
      [Adam, 8],
      [Adam, 3],
      [Adagrad, 1],
      [Adagrad, 6],
    ]) {
      const normal = (seed, rows) => s.randomNormal([rows, width], { seed });
      const halves = (seed) => s.cast(normal(seed, 15), 'float16');
      const ids = Int32Array.of(14, 3, 4, -1, 3, 0, 9);
      const parameters = [halves(0), await s.move(halves(0), 'webgpu')];
      const states = [];
      for (const parameter of parameters) {
        const gradient = (seed, rows) => s.move(normal(seed, rows), parameter.device);
        const optimizer = new Optimizer(parameter, { rate: 0.002 });
        optimizer.step(await gradient(1, 15));
        parameter.set(halves(2));
        for (const seed of [3, 4, 5])
          optimizer.stepRows(ids, await gradient(seed, 7), { bounds: 'skip' });
        await assertHolds(
          s.gather(parameter, [1, 2, 5, 13]),
          s.gather(halves(2), [1, 2, 5, 13]).data(),
        );

        const state = optimizer.state();
        const resumed = new Optimizer(parameter, { rate: 0.002, state });
        resumed.step(await gradient(6, 15));
        states.push(resumed.state());
        s.own([state, states.at(-1)].map(Object.values));
        for (const each of [optimizer, resumed]) each.dispose();
      }
      const [expected, actual] = states;
      for (const name in expected) await assertNear(actual[name], expected[name]);
      await assertHolds(parameters[1], await s.cast(actual.master, 'float16').read());
    }
  },

  async 'a step with a bad id changes neither a float16 parameter nor its master'(s) {
    const parameter = await s.put([1, 2], { dtype: 'float16' });
    const optimizer = new Adagrad(parameter, { rate: 1 });
    optimizer.stepRows(await s.put(Int32Array.of(0, 2)), [1, 1]);
    await assertFails(() => parameter.read(), 'index', 'Adagrad.stepRows: ids[1] is 2');
    await assertHolds(parameter, [1, 2]);
    await assertHolds(s.own(Object.values(optimizer.state())).at(-1), [1, 2]);
    optimizer.dispose();
  },

  async 'a step with a bad id changes neither the parameter nor the state'(s) {
    const parameter = await s.put([1, 2]);
    const optimizer = new Adam(parameter);
    const ids = await s.put(Int32Array.of(0, 2));
    optimizer.stepRows(ids, [1, 1]);
    await assertFails(() => parameter.read(), 'index', 'Adam.stepRows: ids[1] is 2');
    optimizer.step(s.gather(parameter, ids));
    await assertFails(() => parameter.read(), 'index', 'gather');
    await assertHolds(parameter, [1, 2]);
    for (const part of s.own(Object.values(optimizer.state()))) await assertHolds(part, () => 0);
    optimizer.dispose();
  },

  async 'what has no kernel is refused'(s) {
    const x = await s.put([1, 2]);
    await assertFails(() => s.unique(x), 'device', 'no WebGPU kernel');
    const doubles = await s.put(Float64Array.of(1));
    await assertFails(() => new Adam(doubles), 'device', 'must be float32');
    const parameter = s.tensor([1, 2]);
    const optimizer = new Adam(parameter);
    await assertFails(() => optimizer.step(x), 'device', 'Adam.step');
    optimizer.dispose();
    await assertHolds(parameter, [1, 2]);
  },
};
