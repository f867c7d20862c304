import { type Device, mul, random, scope, sub, type Tensor } from 'strew';

/** A matrix of weights to start from, spread evenly within the limits of Glorot and Bengio (2010). */
export function glorot([rows, columns]: [number, number], seed: number): Tensor {
  const limit = Math.sqrt(6 / (rows + columns));
  return scope(() => mul(sub(random([rows, columns], { seed }), 0.5), 2 * limit));
}

/** Likewise, on `device`. */
export async function randomWeights(
  device: Device,
  shape: [number, number],
  seed: number,
): Promise<Tensor> {
  using host = glorot(shape, seed);
  return await host.to(device);
}
