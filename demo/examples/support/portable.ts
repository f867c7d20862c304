// Two ops that have no WebGPU kernels, for the examples that run on either device.
import * as strew from 'strew';
import { type RandomOptions, reshape, type Tensor } from 'strew';

/** On the GPU, the same mask is drawn on wasm and uploaded. */
export function dropout(x: Tensor, rate: number, options: RandomOptions): Tensor {
  if (x.device === 'wasm') return strew.dropout(x, rate, options);
  const mask = strew.dropout(strew.full([x.size], 1), rate, options);
  return reshape(strew.mul(reshape(x, [-1]), mask.data()), x.shape);
}

/** On the GPU it is infinite below about -88. */
export function logSigmoid(x: Tensor): Tensor {
  return x.device === 'wasm' ? strew.logSigmoid(x) : strew.log(strew.sigmoid(x));
}
