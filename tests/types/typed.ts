// What the compiler must know, and what it must refuse.
import * as strew from 'strew';
import {
  add,
  arange,
  cast,
  compile,
  type DType,
  type DTypeOf,
  gather,
  type Tensor,
  type TensorLike,
  tensor,
  zeros,
} from 'strew';
import { readNpz, readSafetensors, writeSafetensors } from 'strew/io';
import { Adagrad, Adam, type AdamState, type Optimizer } from 'strew/optim';

type Same<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `typeOf(value).is<Type>()` compiles only if the value has just that type. */
declare function typeOf<Actual>(value: Actual): {
  is<Wanted>(...mismatch: Same<Actual, Wanted> extends true ? [] : [Actual]): void;
  holds<Wanted>(...mismatch: Same<DTypeOf<Actual>, Wanted> extends true ? [] : [Actual]): void;
};

declare const plain: Tensor;
declare const floats: Tensor<'float32'>;
declare const halves: Tensor<'float16'>;
declare const bytes: Tensor<'uint8'>;
declare const longs: Tensor<'int64'>;

// @ts-expect-error: the helper can fail
typeOf(floats).holds<'float64'>();
// @ts-expect-error: and a wider type does not pass
typeOf(plain).holds<'float32'>();

export async function reading() {
  typeOf(tensor(Float32Array.of(1)).data()).is<Float32Array<ArrayBuffer>>();
  typeOf(halves.data()).is<Float32Array<ArrayBuffer>>();
  typeOf(await (await longs.to('webgpu')).read()).is<BigInt64Array<ArrayBuffer>>();
  typeOf(floats.data({ dtype: 'int8' })).is<Int8Array<ArrayBuffer>>();
  typeOf(plain.data()).is<strew.TypedArray>();
  typeOf(floats.item()).is<number>();
  typeOf(longs.item()).is<bigint>();
  typeOf(plain.less(1).item()).is<boolean>();
  typeOf(tensor([1, 2]).sum().item()).is<number>();
  typeOf(plain.mean().item()).is<number>();
  typeOf(
    strew
      .valueAndGrad((x) => x.sum())([1])[0]
      .item(),
  ).is<number>();
  typeOf(plain.item()).is<strew.Scalar>();
}

export function quantisedTables(file: Uint8Array) {
  const stored = readSafetensors<strew.QuantisedTable>(file);
  const table = strew.keep(strew.slice(strew.concat([stored, strew.quantize(floats)]), [1]));
  typeOf(table.bits).is<number>();
  typeOf(strew.scatterInPlace(table, [0], floats)).is<strew.QuantisedTable>();
  typeOf((file[0] ? readNpz : readSafetensors)(file, { names: ['x'] }).x).is<Tensor>();
  typeOf(readSafetensors(writeSafetensors(stored), { names: ['codes'] }).codes).is<Tensor>();
  // @ts-expect-error: a table is not joined to a tensor
  strew.concat([table, floats]);
}

export function callsThatFixTheDType(buffer: ArrayBuffer) {
  typeOf(zeros([1])).holds<'float32'>();
  typeOf(zeros([1], { dtype: 'int8' })).holds<'int8'>();
  typeOf(arange(1)).holds<'int32'>();
  typeOf(strew.full([1], true)).holds<'bool'>();
  typeOf(tensor([1], { dtype: 'float16', shape: [1] })).holds<'float16'>();
  typeOf(tensor([[1]])).holds<'float32' | 'float64'>();
  typeOf(strew.fromBytes(buffer, { dtype: 'uint16' })).holds<'uint16'>();
  typeOf(cast(plain, 'bool')).holds<'bool'>();
  typeOf(plain.cast('int16')).holds<'int16'>();
  typeOf(plain.argmax()).holds<'int32'>();
  typeOf(strew.topk(plain, 1).indices).holds<'int32'>();
  typeOf(plain.sum({ dtype: 'float64' })).holds<'float64'>();
  typeOf(strew.histogram(plain, { bins: 2, range: [0, 1] })).holds<'int32'>();
  typeOf(gather(strew.quantize(plain), [0])).holds<'float32'>();
  typeOf(strew.embeddingBag(strew.quantize(plain), [[0]])).holds<'float32'>();
}

export function callsThatKeepTheDType() {
  typeOf(floats.sub(floats).mul(2).exp().matmul([1]).sum()).holds<'float32'>();
  typeOf(bytes.reshape([-1]).gather([0]).add(1).max()).holds<'uint8'>();
  typeOf(add(bytes, floats)).holds<'float32'>();
  typeOf(add(halves, Float64Array.of(1))).holds<'float64'>();
  typeOf(bytes.sum()).holds<'int32'>();
  typeOf(longs.mean()).holds<'float64'>();
  typeOf(strew.concat([halves, halves])).holds<'float16'>();
  typeOf(strew.where(plain, floats, 0)).holds<'float32'>();
  typeOf(strew.scatter(longs, [0], 1)).holds<'int64'>();
  typeOf(strew.scatterInPlace(longs, [0], 1)).holds<'int64'>();
  typeOf(strew.gatherReduce(floats, [0], [0], 1, { weights: [1] })).holds<'float32'>();
  typeOf(strew.scope(() => strew.keep(floats.neg()))).holds<'float32'>();
  typeOf(add(floats, plain)).holds<DType>();
}

export function annotationsAreChecked(): Tensor<'float32'>[] {
  const wider: Tensor<'float32' | 'uint8'>[] = [floats, bytes, zeros([1])];
  const all: Tensor[] = [...wider, longs, arange(1)];
  return [
    floats.mul(2),
    zeros([1]),
    all[0] as Tensor<'float32'>,
    // @ts-expect-error: it is int32
    arange(1),
    // @ts-expect-error: it is int8
    cast(floats, 'int8'),
    // @ts-expect-error: it is float16
    halves,
    // @ts-expect-error: it may be anything
    plain,
    // @ts-expect-error: and so may this
    plain.neg(),
  ];
}

// @ts-expect-error: what is wanted does not decide what a call gives
export const wished: Tensor<'int8'> = zeros([1]);

export const flatten = <Type extends DType>(x: Tensor<Type>): Tensor<Type> => x.reshape([-1]);
export const blank = <Type extends DType>(dtype: Type): Tensor<Type> => cast([0], dtype);

export function methodsCheckTheirArguments() {
  // @ts-expect-error: an operand is missing
  floats.add();
  // @ts-expect-error: no such option
  floats.sum({ axes: 0, keepdims: true });
  // @ts-expect-error: no such dtype
  floats.cast('float');
}

export function compiled() {
  const sum = compile((x: Tensor, y: TensorLike) => add(x, y));
  const twice = compile((x: Tensor<'float32'>) => x.mul(2));
  typeOf(twice(floats)).holds<'float32'>();
  // @ts-expect-error: it takes float32
  twice(longs);
  const nested = compile((model: { w: TensorLike[] }) => strew.concat(model.w));
  return [sum([1], Float32Array.of(1)), sum(plain, [[1]]), nested({ w: [[1], plain] })];
}

export function files(file: Uint8Array, names: string[]) {
  typeOf(readSafetensors(file, { names: ['w', 'b'] }).b).is<Tensor>();
  typeOf(readNpz(file, { names: ['w'] }).w).is<Tensor>();
  // @ts-expect-error: it was not asked for
  readSafetensors(file, { names: ['w'] }).b.dispose();
  // @ts-expect-error: the names are not known
  readSafetensors(file, { names }).w.dispose();
  // @ts-expect-error: nor are they here
  readSafetensors(file).w.dispose();
}

interface Model {
  w: Tensor;
  layers: { b: Tensor<'float32'> }[];
}

export function optimisers(model: Model) {
  const adam = new Adam(model, { weightDecay: 0.01 });
  const gradients = strew.grad(({ w }: Model) => w.sum())(model);
  const generic = <Given extends Tensor>(w: Given) => new Adam(w).step(w);
  generic(floats);
  adam.step(gradients);
  adam.step(gradients[0]);
  adam.stepRows({ w: [0] }, { w: [[1]], layers: [{ b: [1] }] });
  typeOf(adam.state()).is<Record<string, Tensor>>();
  typeOf(new Adam(floats).state()).is<AdamState>();
  new Adagrad([floats, halves]).step(
    strew.grad((u: Tensor, v: Tensor) => u.matmul(v))(plain, plain),
  );
  // @ts-expect-error: a member is missing
  adam.step({ w: [1] });
  // @ts-expect-error: a number cannot be trained
  new Adam({ w: plain, rate: 1 }).dispose();
  let lone = new Adam(floats);
  lone = new Adam(halves);
  const either: Optimizer[] = [Adam, Adagrad].map((Kind) => new Kind(floats, { rate: 1 }));
  const adams: Adam[] = [lone, new Adam(plain), new Adam(zeros([1]))];
  return [...either, ...adams];
}
