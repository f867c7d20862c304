import { gather, init, StrewError, type Tensor, tensor } from 'strew';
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

export const isBadIndex = (error: unknown) => error instanceof StrewError && error.code === 'index';
