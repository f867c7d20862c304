// Random values. Each depends only on the seed and on its own position, so there is no hidden
// state, and any number of threads gives the same values.
import { toAttrs } from '../runtime/attrs.js';
import { apply } from '../runtime/call.js';
import { badArgument, checkOptions } from '../runtime/options.js';
import { type OpSchema, ops } from '../runtime/schema.js';
import { requireInit } from '../runtime/wasm.js';
import type { Tensor, TensorOf } from '../tensor.js';
import type { Unary } from './signatures.js';
import type { ShapeLike, TensorLike } from './types.js';

/** Options of {@link random}, {@link randomNormal}, {@link randomInt} and {@link dropout}. */
export interface RandomOptions {
  /** An integer, or a one-element integer tensor. The same seed always gives the same values. */
  seed: TensorLike;
}

function draw(
  op: OpSchema,
  inputs: unknown[],
  named: Record<string, unknown>,
  options: RandomOptions | undefined,
  afterSeed: unknown[] = [],
): Tensor {
  const { name } = op;
  requireInit(name);
  checkOptions(name, options, ['seed']);
  const seed = options?.seed;
  const isInteger =
    Number.isSafeInteger(seed) || (typeof seed === 'bigint' && seed === BigInt.asIntN(64, seed));
  if (!isInteger && (typeof seed !== 'object' || !seed)) {
    throw badArgument(name, 'seed', seed, 'an integer, or a one-element integer tensor');
  }
  return apply(op, [...inputs, seed, ...afterSeed], toAttrs(name, op, undefined, named));
}

/** Float32 values spread evenly over [0, 1). */
export function random(shape: ShapeLike, options: RandomOptions): TensorOf<'float32'> {
  return draw(ops.random, [], { shape }, options);
}

/** Normal float32 values, with a mean of 0 and a variance of 1. */
export function randomNormal(shape: ShapeLike, options: RandomOptions): TensorOf<'float32'> {
  return draw(ops.randomNormal, [], { shape }, options);
}

/** Int32 values spread evenly from 0 to `high - 1`. A tensor `high` broadcasts to `shape`. */
export function randomInt(
  shape: ShapeLike,
  high: TensorLike,
  options: RandomOptions,
): TensorOf<'int32'> {
  return typeof high === 'object' && high !== null
    ? draw(ops.randomInt, [], { shape }, options, [high])
    : draw(ops.randomInt, [], { shape, high }, options);
}

/** `x` with each element set to 0 with probability `rate`, and the rest divided by `1 - rate`. */
export const dropout: Unary<'fractional', [rate: number, options: RandomOptions]> = (
  x,
  rate,
  options,
) => draw(ops.dropout, [x], { rate }, options);
