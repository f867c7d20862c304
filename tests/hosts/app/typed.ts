import { compile, gather, grad, init, mul, StrewError, sum, type Tensor, tensor } from 'strew';
import { readNpy, readSafetensors, writeNpy, writeSafetensors } from 'strew/io';
import { loadOnnx } from 'strew/onnx';
import { Adam } from 'strew/optim';
import { loadTflite } from 'strew/tflite';

export async function use(model: Uint8Array): Promise<readonly number[]> {
  await init({ threads: 'auto' });
  loadOnnx(model).dispose();
  loadTflite(model).dispose();
  const table: Tensor = readNpy(writeNpy(tensor([1, 2, 3])));
  // @ts-expect-error: the declarations must be precise enough to refuse this
  gather(table, [0], { bounds: 'wrap' });
  return gather(table, [0], { bounds: 'clamp' }).shape;
}

// An argument without a type is a tensor, for which a call takes an array too.
export const total = (): Tensor => compile((w) => sum(w, { axes: w.shape.length - 1 }))([1, 2]);
const holder = {
  rows: [0],
  pick: compile(function (this: { rows: number[] }, x: Tensor) {
    return gather(x, this.rows);
  }),
};
export const picked = (): Tensor => holder.pick([1, 2]);

interface Model {
  w: Tensor;
  layers: { b: Tensor }[];
}

export function train(w: Tensor): Tensor[] {
  const [plain] = grad((x) => sum(gather(x, [0])))([1, 2]);
  const loss = (model: Model, [u, v]: [Tensor, Tensor]) => sum(mul(model.w, mul(u, v)));
  const [slopes, [du]] = grad(loss)({ w, layers: [{ b: 1 }] }, [[1, 2], 3]);
  // @ts-expect-error: an argument must have the form that the function takes
  grad(loss)({ w }, [1, 2]);
  const optimizer = new Adam(w, { rate: 0.1 });
  optimizer.step(slopes.w);
  new Adam(w, { state: readSafetensors(writeSafetensors(optimizer.state())) }).dispose();
  return [plain, du, optimizer.state().mean, ...slopes.layers.map(({ b }) => b)];
}

export const isBadIndex = (error: unknown) => error instanceof StrewError && error.code === 'index';
