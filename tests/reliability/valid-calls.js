import { drawCall } from '../support/calls.js';
import { mapTensors, toTensor, wasmDevice } from '../support/device.js';
import { Draw, seededChoices } from '../support/draw.js';

/** A seeded call of `op` that succeeds: `call` has plain tensors, and `args` real ones. */
export function validCall(strew, op, seed, settings = {}) {
  const { dtypes } = wasmDevice;
  const call = drawCall(op, new Draw(seededChoices(seed), { dtypes, valid: true, ...settings }));
  const tensors = new Map();
  const args = mapTensors(call.args, (plain) => {
    tensors.set(plain, toTensor(strew, plain));
    return tensors.get(plain);
  });
  return { call, args, tensors };
}
