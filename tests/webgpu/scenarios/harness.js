// What scenarios are written with. Like them, it runs in Node and in a page alike.

import * as strew from 'strew';
import { assertInBounds } from '../bounds.js';

// Under Jest, each use of a global is slow.
const { is } = Object;
const { imul } = Math;

const show = (value) =>
  JSON.stringify(value, (_, item) => (ArrayBuffer.isView(item) ? [...item].map(String) : item));

export function assertEqual(actual, expected) {
  if (show(actual) !== show(expected))
    throw new Error(`got ${show(actual)}, not ${show(expected)}`);
}

/** `expected` is a list of values, or gives the value at each position. */
export async function assertHolds(tensor, expected) {
  const actual = await tensor.read();
  const at = typeof expected === 'function' ? expected : (i) => expected[i];
  if (at !== expected) assertEqual(actual.length, expected.length);
  for (let i = 0; i < actual.length; i++) {
    if (!is(actual[i], at(i))) throw new Error(`element ${i} is ${actual[i]}, not ${at(i)}`);
  }
}

/** `run` must throw or reject with this code, and a message that holds each of `parts`. */
export async function assertFails(run, code, ...parts) {
  const error = await errorOf(run);
  const fits = error?.code === code && parts.every((part) => error.message.includes(part));
  if (error instanceof strew.StrewError && fits) return;
  const got = error ? `${error.name} ${error.code} "${error.message}"` : 'no error';
  throw new Error(`got ${got}, not a ${code} error with ${show(parts)}`);
}

export async function errorOf(run) {
  try {
    await run();
  } catch (error) {
    return error;
  }
}

export function filled(Type, length, at) {
  const values = new Type(length);
  for (let i = 0; i < length; i++) values[i] = at(i);
  return values;
}

/** A fixed, well-mixed integer below `limit` for each `i`. */
export function scrambled(i, limit) {
  const mixed = imul(i + 1, 0x9e3779b1);
  return (imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 4) % limit;
}

/** `target`, with `overrides` in place of some of its members. */
export function overriding(target, overrides) {
  return new Proxy(overrides, {
    has: (_, name) => name in target,
    get(_, name) {
      if (Object.hasOwn(overrides, name)) return overrides[name];
      return typeof target[name] === 'function' ? target[name].bind(target) : target[name];
    },
  });
}

/**
 * Runs `scenario(s)`, where `s` is the library, except that every tensor is freed afterwards, and:
 * `put(data, options)` makes a GPU tensor; `move(tensor, device)` is `to`; `gpu` is the host's; and
 * `useDevice(overridesFor)` turns to a new device with the default limits, and gives it.
 */
export async function runScenario(gpu, scenario) {
  await strew.init({ gpu });
  const before = strew.memory();
  const tensors = [];
  const devices = [];
  const own = (result) => {
    tensors.push(...[result].flat(2).filter((item) => item instanceof strew.Tensor));
    return result;
  };
  const s = { gpu, own };
  for (const [name, call] of Object.entries(strew)) s[name] = (...args) => own(call(...args));
  s.move = async (tensor, device) => own(await tensor.to(device));
  s.put = (data, options) => s.move(s.tensor(data, options), 'webgpu');
  s.useDevice = async (overridesFor = () => ({})) => {
    const device = await (await gpu.requestAdapter()).requestDevice();
    devices.push(device);
    await strew.init({ gpu: overriding(device, overridesFor(device)) });
    return device;
  };
  try {
    await scenario(s);
    await assertInBounds();
  } finally {
    for (const tensor of tensors) tensor.dispose();
    for (const device of devices) device.destroy();
    await strew.init({ gpu });
  }
  const after = strew.memory();
  assertEqual([after.tensors, after.gpuBytes], [before.tensors, before.gpuBytes]);
}
