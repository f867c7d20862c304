// Code that takes no notice of the dtypes in tensors' types. All of it must compile as it stands.
import * as strew from 'strew';
import { add, arange, cast, type Tensor, type TensorLike, tensor, zeros } from 'strew';
import { readSafetensors } from 'strew/io';

export function variablesTakeAnyTensor(other: Tensor, isFirst: boolean) {
  let x = arange(3);
  x = cast(x, 'float32');
  x = strew.greater(x, 0);
  x = add(x, other);
  x = other;
  const list = [zeros([1])];
  list.push(arange(1), other);
  const model = { w: zeros([1]), layers: [{ b: tensor(1n) }] };
  model.w = other;
  model.layers[0] = { b: x };
  const byName = new Map([['a', zeros([1])]]).set('b', arange(1));
  const copy: typeof model = { w: arange(1), layers: [] };
  const padded = (part = zeros([0])) => strew.concat([part, x]);
  const total = [other].reduce((sum, each) => add(sum, each), zeros([1]));
  const either = (isFirst ? zeros([1]) : other).data() as Int32Array;
  const mixed = [zeros([1]), arange(1)].map((each) => each.data() as Int32Array);
  return [byName, copy, padded(arange(1)), total, either, mixed, x.dtype === 'float64'];
}

export function plainTensorsReadAsBefore(x: Tensor, found: unknown, array: strew.TypedArray) {
  let data = x.data();
  data = array;
  let item = strew.sum(x).item();
  item = true;
  const ids = strew.gather(x, [0]).data() as BigInt64Array;
  const narrowed = found instanceof strew.Tensor ? (found.data() as Int8Array) : undefined;
  const parsed = tensor(JSON.parse('[1]'), JSON.parse('{}')).data() as Int8Array;
  const open: strew.TensorOptions = {};
  return [data, item, ids, narrowed, parsed, zeros([1], open).item() as bigint];
}

export function opsAreValues(x: TensorLike, name: 'add' | 'div' | 'less' | 'matmul', at: number) {
  let activation = strew.relu;
  activation = strew.tanh;
  activation = (each) => strew.maximum(each, 0);
  let combine = add;
  combine = strew.less;
  const layer = (activate = strew.sigmoid) => activate(x);
  const reductions = [strew.sum, strew.max, strew.argmax, strew.softmax, strew.leakyRelu] as const;
  const lookups = [strew.gather, strew.gatherNd, strew.gatherElements] as const;
  const segments = [strew.segmentReduce, strew.segmentSoftmax, strew.segmentArgmax] as const;
  const result: ReturnType<typeof strew.sum> = arange(1);
  const args: Parameters<typeof add> = [1, arange(1)];
  return [
    activation(x),
    combine(...args),
    layer(strew.neg),
    strew[name](x, x),
    reductions[at]?.(x),
    lookups[at]?.(x, [0]),
    segments[at]?.(x, [0], 1),
    result.data() as Int8Array,
    strew.compile((each) => strew.relu(each))([1]),
  ];
}

export function filesHaveAnyName(bytes: Uint8Array, name: string) {
  const tensors = readSafetensors(bytes, { names: ['w'] });
  tensors.extra = zeros([1]);
  return tensors[name];
}
