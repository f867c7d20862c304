// A program's steps as eager ops on GPU tensors.
import { dtypeNames } from '../dtypes.js';
import { withShape } from '../ops/reshape.js';
import type { Attrs } from '../runtime/attrs.js';
import type { Inputs } from '../runtime/backend.js';
import { dispatch } from '../runtime/dispatch.js';
import { scope } from '../runtime/lifetime.js';
import { type AttrSchema, attrSchemas, type OpSchema, opSchemas } from '../runtime/schema.js';
import { sizeOf } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import type { StepForecast, StepLayout } from './layout.js';

/** One step, ready to go. An input that a fused chain never makes is absent. */
export interface Launch {
  step: StepLayout;
  inputs: Inputs;
  attrs: Attrs;
  /** Of its first output. */
  shape: number[];
}

export function attrsOf({ attrs = [] }: StepForecast, shape: number[]): Attrs {
  const entries = attrs.map(([name, given]) => {
    // The planned shape has no -1 or 0 left to work out.
    if (typeof given !== 'string') return [name, name === 'shape' ? shape : given];
    const { kind, choices } = attrSchemas.get(name) as AttrSchema;
    const value = new Float64Array(BigUint64Array.of(BigInt(given)).buffer)[0] as number;
    if (kind === 'boolean') return [name, value !== 0];
    return [
      name,
      kind === 'choice' ? choices[value] : kind === 'dtype' ? dtypeNames[value] : value,
    ];
  });
  return Object.fromEntries(entries);
}

function run(op: string, inputs: Inputs, attrs: object): Tensor[] {
  return dispatch(opSchemas.get(op) as OpSchema, inputs, attrs);
}

export function launchStep({ step, inputs, attrs, shape }: Launch): Tensor[] {
  return step.isView ? [withShape(inputs[0] as Tensor, shape)] : run(step.op, inputs, attrs);
}

/** All the steps of a chain that C++ has found to have an eager form. */
export function launchFused(chain: readonly Launch[]): Tensor[] {
  const find = (ops: RegExp) => chain.find(({ step }) => ops.test(step.op));
  const {
    step: { op },
    inputs,
    attrs,
    shape,
  } = chain.at(-1) as Launch;
  const gather = find(/^gather/) as Launch;
  const [x, ids] = gather.inputs as [Tensor, Tensor];
  const weights = find(/^mul/)?.inputs.find(Boolean);
  const to = find(/^broadcast/)?.inputs[0] ?? inputs[op === 'scatterNd' ? 0 : 1];
  const width = sizeOf(gather.shape) / ids.size;
  const count = sizeOf(shape) / width;
  const isBag = op === 'sum' || op === 'mean';
  const picks = (list?: Tensor) => list && withShape(list, isBag ? [count, -1] : [-1]);

  const { bounds } = gather.attrs;
  const { reduce, fill, fillRemainder, deterministic } = attrs;
  return scope(() => {
    const [rows] = run(
      isBag ? 'embeddingBag' : 'gatherReduce',
      [withShape(x, [-1, width]), picks(ids), picks(to), picks(weights)],
      isBag
        ? { bounds, reduce: op }
        : { bounds, reduce, count, fill, fillRemainder, deterministic },
    );
    const result = withShape(rows as Tensor, shape);
    // A scatter into a tensor is fused only where it sums.
    return inputs.length === 3 ? run('add', [inputs[0], result], {}) : [result];
  });
}
