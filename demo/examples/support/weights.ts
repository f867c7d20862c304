import { type Device, random, scope, stack, type Tensor } from 'strew';

/** A matrix of weights to start from, spread evenly within the limits of Glorot and Bengio (2010). */
export function glorot([rows, columns]: [number, number], seed: number): Tensor {
  const limit = Math.sqrt(6 / (rows + columns));
  return scope(() =>
    random([rows, columns], { seed })
      .sub(0.5)
      .mul(2 * limit),
  );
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

/**
 * A term for the loss that keeps weights small, as the papers on graph networks have it. Adam scales
 * its gradient along with the rest, which it does not do for its own option `weightDecay`.
 */
export function l2Penalty(weights: Tensor[], strength: number): Tensor {
  const squares = weights.map((each) => each.pow(2).sum());
  return stack(squares)
    .sum()
    .mul(strength / 2);
}
