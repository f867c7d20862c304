// What the scenarios of compiled functions share.
import { assertEqual, assertHolds, filled, scrambled } from './harness.js';

export const placesOf = (f) => f.explain().map(({ op, device }) => `${op} ${device}`);

/** Turns to a device that counts its dispatches, each of which has a bind group. */
export async function useCounting(s) {
  const counts = { dispatches: 0 };
  await s.useDevice((device) => ({
    createBindGroup(descriptor) {
      counts.dispatches += descriptor.entries.length > 1;
      return device.createBindGroup(descriptor);
    },
  }));
  return counts;
}

/** Calls `fn` compiled on `tensors` moved to the GPU, and expects the results that it has on wasm. */
export async function assertAsOnWasm(s, fn, tensors) {
  const f = s.compile(fn);
  const moved = await Promise.all(tensors.map((x) => s.move(x, 'webgpu')));
  const [actual, expected] = s.own([f(...moved), fn(...tensors)]);
  for (const [at, result] of actual.entries()) {
    assertEqual([result.device, result.shape], ['webgpu', expected[at].shape]);
    await assertHolds(result, expected[at].data());
  }
  const places = placesOf(f);
  f.dispose();
  return places;
}

/** A float32 tensor of whole numbers from 1 to 9, whose sums and products are exact. */
export const whole = (s, seed, ...shape) =>
  s.tensor(
    filled(
      Float32Array,
      shape.reduce((a, b) => a * b),
      (i) => scrambled(i + 99 * seed, 9) + 1,
    ),
    { shape },
  );
