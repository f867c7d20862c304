import {
  compile,
  fromBytes,
  Graph,
  gather,
  grad,
  init,
  mul,
  nearest,
  type QuantisedTable,
  quantize,
  StrewError,
  sum,
  type Tensor,
  tensor,
} from 'strew';
import { readNpy, readSafetensors, writeNpy, writeSafetensors } from 'strew/io';
import { loadOnnx } from 'strew/onnx';
import { Adam } from 'strew/optim';
import { VectorIndex } from 'strew/search';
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

interface OtherTensor {
  readonly data: Float32Array | BigInt64Array | string[];
  readonly dims: readonly number[];
  readonly type: 'float32' | 'int64' | 'string';
}

// None of this needs a cast.
export async function search(vectors: OtherTensor, query: OtherTensor): Promise<unknown[]> {
  const table = quantize(vectors, { bits: 4 });
  const { values, indices } = nearest(table, query, 10, { metric: 'cosine' });
  const scores: Float32Array = values.data({ dtype: 'float32' });
  const ids: bigint[] = [...(await indices.read({ dtype: 'int64' }))];
  const total: number = sum(table.codes, { dtype: 'int32' }).number();
  const buffer: ArrayBuffer = table.scales.bytes().buffer;
  const scales = fromBytes(buffer, { dtype: 'float32' });
  // @ts-expect-error: the array follows the dtype
  const wrong: Int32Array = values.data({ dtype: 'float32' });
  return [scores, ids, total, wrong, gather({ codes: table.codes, scales, bits: 4 }, indices)];
}

interface Weights {
  w: Tensor;
  b?: Tensor;
}

export function nested(weights: Weights): unknown[] {
  const [{ scales }] = grad((q: QuantisedTable) => sum(gather(q, [0])))(quantize([[1, 2]]));
  const [{ bits }] = grad((model: { bits: Tensor }) => sum(model.bits))({ bits: [1, 2] });
  const total: Tensor = compile((model: Weights, k: number) => mul(model.w, k))({ w: [1, 2] }, 2);
  // @ts-expect-error: a string is no tensor
  writeSafetensors({ w: 'text' });
  return [scales, bits, total, writeSafetensors(weights), new Graph().compile().run(weights)];
}

export const isBadIndex = (error: unknown) => error instanceof StrewError && error.code === 'index';

export async function neighbours(query: Float32Array): Promise<number[][]> {
  const index = new VectorIndex({ width: query.length, metric: 'l2' });
  index.add(new Set([1n]), [query]);
  const opened = await VectorIndex.open(new Blob([index.save()]));
  // @ts-expect-error: an opened index is read-only
  opened.remove(1);
  const [first] = await opened.search([query], 1, { exclude: [[2]], maxRequests: 10 });
  return [index.search(query, 1).ids, first?.values ?? []];
}
