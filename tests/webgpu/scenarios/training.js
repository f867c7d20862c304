import { Adam } from 'strew/optim';
import { assertEqual, assertFails, assertHolds } from './harness.js';

export const training = {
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

  async 'what has no kernel is refused'(s) {
    const x = await s.put([1, 2]);
    await assertFails(() => s.dropout(x, 0.5, { seed: 1 }), 'device', 'no WebGPU kernel');
    await assertFails(() => new Adam(x), 'device', 'Adam: parameter is on webgpu');
    const parameter = s.tensor([1, 2]);
    const optimizer = new Adam(parameter);
    await assertFails(() => optimizer.step(x), 'device', 'Adam.step');
    optimizer.dispose();
    await assertHolds(parameter, [1, 2]);
  },
};
