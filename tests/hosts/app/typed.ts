import { compile, gather, init, StrewError, sum, type Tensor, tensor } from 'strew';
import { readNpy, writeNpy } from 'strew/io';
import { loadOnnx } from 'strew/onnx';

export async function use(model: Uint8Array): Promise<readonly number[]> {
  await init({ threads: 'auto' });
  loadOnnx(model).dispose();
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

export const isBadIndex = (error: unknown) => error instanceof StrewError && error.code === 'index';
