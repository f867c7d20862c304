// A program's steps as eager ops on GPU tensors.
import type { StepForecast, StepLayout } from '#glue';
import { withShape } from '../ops/reshape.js';
import { dispatch } from '../runtime/dispatch.js';
import { scope } from '../runtime/lifetime.js';
import { type Attrs, findOp, has, type OpSchema, ops, traits } from '../runtime/schema.js';
import { sizeOf } from '../shapes.js';
import type { Inputs, Tensor } from '../tensor.js';

/** One step, ready to go. An input that a fused chain never makes is absent. */
export interface Launch {
  step: StepLayout;
  inputs: Inputs;
  foreseen: StepForecast;
  /** Of its first output. */
  shape: number[];
}

function attrsOf({ foreseen, shape }: Launch): Attrs {
  const attrs = foreseen.attrs as Attrs;
  // The planned shape has no -1 or 0 left to work out.
  return attrs.shape ? { ...attrs, shape } : attrs;
}

export function launchStep(launch: Launch): Tensor[] {
  const { step, inputs, shape } = launch;
  if (has(step, traits.view)) return [withShape(inputs[0] as Tensor, shape)];
  return dispatch(findOp(step.op) as OpSchema, inputs, attrsOf(launch));
}

/** All the steps of a chain that C++ has found to have an eager form. */
export function launchFused(chain: readonly Launch[]): Tensor[] {
  const find = (trait: number) => chain.find(({ step }) => has(step, trait));
  const last = chain.at(-1) as Launch;
  const { step, inputs, shape } = last;
  const gather = find(traits.gather) as Launch;
  const [x, ids] = gather.inputs as [Tensor, Tensor];
  const weights = find(traits.product)?.inputs.find(Boolean);
  const to =
    find(traits.broadcast)?.inputs[0] ??
    inputs[(findOp(step.op) as OpSchema).roles.indexOf('indices')];
  const width = sizeOf(gather.shape) / ids.size;
  const count = sizeOf(shape) / width;
  const isBag = has(step, traits.sumsAxes);
  const picks = (list?: Tensor) => list && withShape(list, isBag ? [count, -1] : [-1]);

  const { bounds } = attrsOf(gather);
  const { fill, fillRemainder, deterministic } = attrsOf(last);
  const reduce = last.foreseen.reduce as Attrs['reduce'];
  return scope(() => {
    const [rows] = dispatch(
      isBag ? ops.embeddingBag : ops.gatherReduce,
      [withShape(x, [-1, width]), picks(ids), picks(to), picks(weights)],
      isBag ? { bounds, reduce } : { bounds, reduce, count, fill, fillRemainder, deterministic },
    );
    const result = withShape(rows as Tensor, shape);
    // A scatter into a tensor is fused only where it sums.
    return has(step, traits.updatesInput) ? dispatch(ops.add, [inputs[0], result], {}) : [result];
  });
}
