// Scatters into an existing tensor: the inverses of the three gathers.
import { StrewError } from '../errors.js';
import { type Attrs, toAttrs } from '../runtime/attrs.js';
import { withArguments } from '../runtime/convert.js';
import { dispatchInPlace } from '../runtime/dispatch.js';
import { Op } from '../runtime/op.js';
import { badArgument } from '../runtime/options.js';
import { tapes } from '../runtime/tape.js';
import { requireInit } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { gatherElementsOp, gatherNdOp, gatherOp } from './gather.js';
import { scatterGradients } from './scatter-gradient.js';
import { tracing } from './tracing.js';
import type { AxisOptions, CombineOptions, Reduce, TensorLike } from './types.js';

/** Options of {@link scatterNdUpdate}. */
export interface ScatterNdUpdateOptions extends CombineOptions {
  /** The default is `'replace'`. */
  reduce?: Reduce | undefined;
  /** Whether the old value of an addressed cell takes part in the reduction; by default it does. */
  includeSelf?: boolean | undefined;
}

/** Options of {@link scatter}, {@link scatterElements} and {@link scatterInPlace}. */
export interface ScatterOptions extends ScatterNdUpdateOptions, AxisOptions {}

function inverseOf(gatherer: () => Op, name: string): Op {
  const op: Op = new Op(name, ['data', 'indices', 'updates'], ({ dy, y, inputs, attrs }) => {
    const [x, indices, updates] = inputs;
    const { reduce = 'replace', includeSelf = true, ...rest } = attrs;
    const { deterministic: _, ...addressing }: Attrs = rest;
    const [dx, dUpdates] = scatterGradients({
      x,
      updates,
      y,
      dy,
      reduce,
      includeSelf,
      pick: (table) => gatherer().apply([table, indices], addressing),
      put: (table, values, how) => op.apply([table, indices, values], { ...rest, reduce: how }),
    });
    return [dx, undefined, dUpdates];
  });
  return op;
}

const scatterOp = inverseOf(() => gatherOp, 'scatter');
const scatterNdUpdateOp = inverseOf(() => gatherNdOp, 'scatterNdUpdate');
const scatterElementsOp = inverseOf(() => gatherElementsOp, 'scatterElements');

/** A copy of `x` with `updates` written or reduced into its slices at `indices` along `axis`. */
export function scatter(
  x: TensorLike,
  indices: TensorLike,
  updates: TensorLike,
  options?: ScatterOptions,
): Tensor {
  return scatterOp.call([x, indices, updates], options);
}

/** The inverse of `gatherNd`: {@link scatter} at the coordinates in the last axis of `indices`. */
export function scatterNdUpdate(
  x: TensorLike,
  indices: TensorLike,
  updates: TensorLike,
  options?: ScatterNdUpdateOptions,
): Tensor {
  return scatterNdUpdateOp.call([x, indices, updates], options);
}

/** The inverse of `gatherElements`: {@link scatter} of one element for each index. */
export function scatterElements(
  x: TensorLike,
  indices: TensorLike,
  updates: TensorLike,
  options?: ScatterOptions,
): Tensor {
  return scatterElementsOp.call([x, indices, updates], options);
}

/**
 * {@link scatter} into `x` itself, at a cost that follows the updates. It changes all or nothing,
 * and no other tensor sees the change: storage that is shared is copied first. Returns `x`.
 */
export function scatterInPlace(
  x: Tensor,
  indices: TensorLike,
  updates: TensorLike,
  options?: ScatterOptions,
): Tensor {
  const name = 'scatterInPlace';
  requireInit(name);
  if (!(x instanceof Tensor)) throw badArgument(name, 'x', x, 'a tensor');
  const op = { ...scatterOp.schema, name };
  const attrs = toAttrs(op, options);
  withArguments(name, op.inputNames, scatterOp.roles, [x, indices, updates], 3, (inputs) => {
    if (tapes.some((tape) => inputs.some((input) => tape.tracks(input)))) {
      const advice = 'use scatter on what depends on an argument of grad';
      throw new StrewError('argument', `${name}: it has no gradient; ${advice}`);
    }
    tracing.open?.claim(x);
    dispatchInPlace(op, inputs, attrs);
  });
  return x;
}
