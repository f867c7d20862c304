// The WebGPU part of release 0.1.0's API.
// It stands for users' code: a line changes only for a break that CHANGELOG.md lists.
import assert from 'node:assert/strict';
import {
  add,
  compile,
  embeddingBag,
  fromGpuBuffer,
  Graph,
  gather,
  gpuDevice,
  grad,
  info,
  init,
  memory,
  mul,
  nearest,
  quantize,
  scatterInPlace,
  sum,
  tensor,
  unique,
} from 'strew';
import { Adam } from 'strew/optim';
import { gpu } from '../support/webgpu.js';
import { fails, holds, near, rejects, same } from './checks.js';

const onGpu = (data) => tensor(data).to('webgpu');

async function reads(t, values) {
  same(t.device, 'webgpu');
  near(await t.read(), values);
}

async function tensors() {
  same(info().webgpu, null);
  const table = await onGpu([
    [1, 2],
    [3, 4],
  ]);
  const { vendor, architecture, device, description, isFallbackAdapter } = info().webgpu;
  for (const text of [vendor, architecture, device, description]) same(typeof text, 'string');
  same(typeof isFallbackAdapter, 'boolean');
  assert.ok(memory().gpuBytes >= 16);

  await reads(gather(table, [1]), [3, 4]);
  await reads(grad((x) => sum(mul(x, x)))(table)[0], [2, 4, 6, 8]);
  scatterInPlace(table, [0], [[1, 1]], { reduce: 'sum' });
  holds(await table.to('wasm'), [
    [2, 3],
    [3, 4],
  ]);
  const into = new Int32Array(4);
  assert.equal(await table.set([5, 6, 7, 8]).read({ dtype: 'int32', into }), into);
  same(into, Int32Array.of(5, 6, 7, 8));

  fails('device', () => table.data());
  fails('device', () => add(table, tensor(1)));
  fails('device', () => unique(table));
  fails('index', () => gather(table, [2]));
  await rejects('index', gather(table, await onGpu(Int32Array.of(2))).read());
}

async function tables() {
  const { codes, scales } = quantize([
    [127, 0],
    [0, 254],
  ]);
  const table = { codes: await codes.to('webgpu'), scales: await scales.to('webgpu') };
  await reads(embeddingBag(table, [[0, 1]]), [127, 254]);
  await reads(nearest(table, [0, 1], 1).indices, [1]);
}

async function buffers() {
  const device = await gpuDevice();
  const buffer = device.createBuffer({ size: 12, usage: 0x8c });
  await (await onGpu(Int32Array.of(1, 2))).copyTo(buffer, { offset: 4 });
  await reads(await fromGpuBuffer(buffer, { shape: [3], dtype: 'int32' }), [0, 1, 2]);
  await (await onGpu([0.5])).copyTo(buffer);
  await reads(await fromGpuBuffer(buffer, { shape: [1] }), [0.5]);
  await rejects('shape', fromGpuBuffer(buffer, { shape: [4] }));
}

async function training() {
  const w = await onGpu([0, 0]);
  const adam = new Adam(w, { rate: 0.5, epsilon: 0 });
  const slope = compile((x) => grad((v) => sum(mul(add(v, x), add(v, x))))(w)[0]);
  adam.step(slope(await onGpu([1, -1])));
  await reads(w, [-0.5, 0.5]);
  await reads(slope(await onGpu([1, -1])), [1, -1]);
  await reads(adam.state().step, [1]);
}

async function graphs() {
  const g = new Graph();
  g.input('x', { shape: [null] });
  g.op('mul', ['x', 'x'], 'y');
  const program = g.compile({ outputs: ['y'] });
  holds((await program.runAsync({ x: [2, 3] }, { device: 'webgpu' })).y, [4, 9]);
  same(
    program.explain().map(({ device }) => device),
    ['webgpu'],
  );
}

await init({ gpu });
for (const part of [tensors, tables, buffers, training, graphs]) await part();
// Dawn would keep Node running.
process.stdout.write('passed\n', () => process.exit());
