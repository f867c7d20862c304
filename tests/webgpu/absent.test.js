import { gather, info, init, StrewError, tensor } from 'strew';

test('without WebGPU a move is an error, and wasm works on', async () => {
  expect(globalThis.navigator?.gpu).toBeUndefined();
  await init();
  const x = tensor([1, 2, 3]);
  const error = await x.to('webgpu').catch((thrown) => thrown);
  expect(error).toBeInstanceOf(StrewError);
  expect(error).toMatchObject({
    code: 'device',
    message: expect.stringContaining('init({ gpu })'),
  });
  expect(info().webgpu).toBeNull();
  expect(gather(x, [2]).toArray()).toEqual([3]);
});
