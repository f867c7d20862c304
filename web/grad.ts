// Reverse-mode differentiation.
import { isFloat } from './dtypes.js';
import { StrewError } from './errors.js';
import { gradientRules } from './gradients/index.js';
import { fullLike } from './gradients/tools.js';
import { add } from './ops/arithmetic.js';
import { cast } from './ops/cast.js';
import { withShape } from './ops/reshape.js';
import type { TensorLike } from './ops/types.js';
import { withArguments } from './runtime/convert.js';
import { callSynchronously, scope, unscoped } from './runtime/lifetime.js';
import { badArgument, checkFunction } from './runtime/options.js';
import { type Backward, releaseStep, rules, type Step, Tape, tapes } from './runtime/tape.js';
import { Tensor } from './tensor.js';

/** For each of a function's arguments, anything that can stand for a tensor. */
export type ArgumentsFor<Args extends Tensor[]> = { [Slot in keyof Args]: TensorLike };

/** One gradient for each of a function's arguments. */
export type GradientsFor<Args extends Tensor[]> = { [Slot in keyof Args]: Tensor };

function checkValue(op: string, value: unknown): Tensor {
  if (!(value instanceof Tensor)) throw badArgument(op, "fn's result", value, 'a tensor');
  value.check(op, "fn's result");
  if (!isFloat(value.dtype)) {
    throw new StrewError(
      'dtype',
      `${op}: fn's result has dtype ${value.dtype}, but must be a float`,
    );
  }
  if (value.size !== 1) {
    const shape = value.dims.join(', ');
    const advice = 'but must have one element; reduce it with sum or mean';
    throw new StrewError('shape', `${op}: fn's result has shape [${shape}], ${advice}`);
  }
  return value;
}

/** Adds one step's share to the gradients of its inputs, which `sums` owns by identity. */
function stepBack(op: string, tape: Tape, step: Step, sums: Map<number, Tensor>): void {
  const dys = step.outputs.map(({ identity }) => sums.get(identity));
  if (dys.every((dy) => dy === undefined)) return;
  const { inputs, outputs, attrs } = step;
  scope(() => {
    const shares = step.rule({
      dy: dys[0],
      dys,
      inputs,
      y: outputs[0],
      outputs,
      attrs,
    } as unknown as Backward);
    inputs.forEach((input, slot) => {
      let share = tape.tracks(input) ? shares[slot]?.() : undefined;
      if (input === undefined || share === undefined) return;
      if (share.dtype !== input.dtype) share = cast(share, input.dtype);
      const earlier = sums.get(input.identity);
      const sum = earlier === undefined ? share : add(earlier, share);
      sums.set(
        input.identity,
        unscoped(() => sum.alias(op)),
      );
      earlier?.dispose();
    });
  });
  for (const { identity } of outputs) {
    sums.get(identity)?.dispose();
    sums.delete(identity);
  }
}

function differentiate(
  op: string,
  fn: (...args: Tensor[]) => unknown,
  args: readonly Tensor[],
): [Tensor, Tensor[]] {
  const tape = new Tape(gradientRules);
  const sums = new Map<number, Tensor>();
  try {
    // New identities, so that a tensor passed twice, or also closed over, counts once per use.
    const variables = args.map((arg, slot) => {
      arg.check(op, `argument ${slot}`);
      return Object.assign(withShape(arg, arg.dims), { isPlain: arg.isPlain });
    });
    for (const { dtype, identity } of variables) if (isFloat(dtype)) tape.tracked.add(identity);
    tapes.push(tape);
    let value: Tensor;
    try {
      const lent = variables.map((variable) => variable.alias(op));
      value = scope(() =>
        checkValue(
          op,
          callSynchronously(op, () => fn(...lent)),
        ).alias(op),
      );
    } finally {
      tapes.pop();
    }

    if (tape.tracks(value)) sums.set(value.identity, fullLike(value, 1));
    for (let step = tape.steps.at(-1); step !== undefined; step = tape.steps.at(-1)) {
      rules.running++;
      try {
        stepBack(op, tape, step, sums);
      } finally {
        rules.running--;
      }
      releaseStep(step);
      tape.steps.pop();
    }
    return [value, variables.map((x) => sums.get(x.identity)?.alias(op) ?? fullLike(x, 0))];
  } finally {
    tape.steps.forEach(releaseStep);
    for (const sum of sums.values()) sum.dispose();
  }
}

function valueAndGradients(op: string, fn: unknown, args: readonly unknown[]): [Tensor, Tensor[]] {
  const names = args.map((_, slot) => `argument ${slot}`);
  return withArguments(op, names, ['data'], args, args.length, (inputs) =>
    scope(() => differentiate(op, fn as () => unknown, inputs as Tensor[])),
  );
}

/**
 * Like {@link grad}, but the function that it returns gives `[value, gradients]`.
 */
export function valueAndGrad<Args extends Tensor[]>(
  fn: (...args: Args) => Tensor,
): (...args: ArgumentsFor<Args>) => [Tensor, GradientsFor<Args>] {
  checkFunction('valueAndGrad', fn);
  return (...args) => valueAndGradients('valueAndGrad', fn, args) as [Tensor, GradientsFor<Args>];
}

/**
 * Turns `fn`, which returns a one-element float tensor, into a function that gives its gradient
 * with respect to each argument. What `fn` closes over is constant, an unused argument gets zeros,
 * and the tensors that `fn` makes are freed.
 */
export function grad<Args extends Tensor[]>(
  fn: (...args: Args) => Tensor,
): (...args: ArgumentsFor<Args>) => GradientsFor<Args> {
  checkFunction('grad', fn);
  return (...args) => {
    const [value, gradients] = valueAndGradients('grad', fn, args);
    value.dispose();
    return gradients as GradientsFor<Args>;
  };
}
