// Reverse-mode differentiation. The function runs once while a tape (runtime/tape.ts) records its
// ops. The tape is then read backwards, and each op's rule in web/gradients passes the gradient of
// its outputs on to its inputs.
import { isFloat } from './dtypes.js';
import { StrewError } from './errors.js';
import { GradientAccumulator } from './gradients/accumulator.js';
import { gradientRules } from './gradients/index.js';
import { collectLeaves } from './gradients/nested.js';
import { stepBack } from './gradients/step-back.js';
import { fullLike } from './gradients/tools.js';
import type { Float } from './known-dtypes.js';
import { withShape } from './ops/reshape.js';
import type { TensorLike } from './ops/types.js';
import { withArguments } from './runtime/convert.js';
import { callSynchronously, scope } from './runtime/lifetime.js';
import { badArgument, checkFunction } from './runtime/options.js';
import { releaseEntry, rules, Tape, tapes } from './runtime/tape.js';
import { showShape } from './shapes.js';
import { Tensor, type TensorOf } from './tensor.js';

/**
 * The type `Nested`, which is a tensor or nested objects and lists of tensors, with each tensor
 * replaced by `Leaf`.
 */
export type WithLeaves<Nested, Leaf> = Nested extends Tensor
  ? Leaf
  : Nested extends object
    ? {
        [Key in keyof Nested]: [Key, Nested] extends ['bits', { codes: unknown }]
          ? Nested[Key]
          : WithLeaves<Nested[Key], Leaf>;
      }
    : Extract<Nested, undefined>;

/** A function's arguments, with anything that can stand for a tensor in the place of each. */
export type ArgumentsFor<Args extends unknown[]> = {
  [Slot in keyof Args]: WithLeaves<Args[Slot], TensorLike>;
};

/** The gradients of a function's arguments, each nested in the same way as its argument. */
export type GradientsFor<Args extends unknown[]> = {
  [Slot in keyof Args]: WithLeaves<Args[Slot], Tensor>;
};

type Loss = (...args: unknown[]) => Tensor;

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
    const shape = showShape(value.dims);
    const advice = 'but must have one element; reduce it with sum or mean';
    throw new StrewError('shape', `${op}: fn's result has shape ${shape}, ${advice}`);
  }
  return value;
}

/** Runs `fn` on a flat list of tensors, and returns its value and the gradient of each tensor. */
function differentiate(
  op: string,
  fn: (args: Tensor[]) => unknown,
  args: readonly Tensor[],
  names: readonly string[],
): [Tensor, Tensor[]] {
  const tape = new Tape(gradientRules);
  const accumulator = new GradientAccumulator(op);
  try {
    // Each argument gets a new identity. A tensor that is passed twice, or that `fn` also closes
    // over, then gets a separate gradient for each argument.
    const variables = args.map((arg, slot) => {
      arg.check(op, names[slot]);
      return Object.assign(withShape(arg, arg.dims), { isPlain: arg.isPlain });
    });
    for (const { dtype, identity } of variables) if (isFloat(dtype)) tape.tracked.add(identity);
    tapes.push(tape);
    let value: Tensor;
    try {
      // `fn` gets aliases, so that it may dispose its arguments.
      const aliases = variables.map((variable) => variable.alias(op));
      value = scope(() =>
        checkValue(
          op,
          callSynchronously(op, () => fn(aliases)),
        ).alias(op),
      );
    } finally {
      tapes.pop();
    }

    if (tape.tracks(value)) {
      accumulator.add(
        value,
        fullLike(value, 1, value.dims, value.dtype === 'float16' ? 'float32' : value.dtype),
      );
    }
    for (let entry = tape.entries.at(-1); entry !== undefined; entry = tape.entries.at(-1)) {
      rules.running++;
      try {
        scope(() => stepBack(tape, entry, accumulator));
      } finally {
        rules.running--;
      }
      releaseEntry(entry);
      tape.entries.pop();
    }
    const gradientOf = (x: Tensor): Tensor => {
      const gradient = accumulator.total(x, x.dtype, true)?.alias(op) ?? fullLike(x, 0);
      accumulator.drop(x);
      return gradient;
    };
    return [value, variables.map((x) => scope(() => gradientOf(x)))];
  } finally {
    tape.entries.forEach(releaseEntry);
    accumulator.dispose();
  }
}

function valueAndGradients(op: string, fn: Loss, args: readonly unknown[]): [Tensor, unknown[]] {
  const leaves: [name: string, value: unknown][] = [];
  const rebuilders = args.map((arg, slot) => collectLeaves(op, `argument ${slot}`, arg, leaves));
  const nest = (tensors: readonly Tensor[]): unknown[] =>
    rebuilders.map((rebuild) => rebuild(tensors));
  const names = leaves.map(([name]) => name);
  const values = leaves.map(([, value]) => value);
  const [value, gradients] = withArguments(op, names, ['data'], values, values.length, (inputs) =>
    scope(() => differentiate(op, (aliases) => fn(...nest(aliases)), inputs as Tensor[], names)),
  );
  return [value, nest(gradients)];
}

/** Like {@link grad}, but the function that it returns gives `[value, gradients]`. */
export function valueAndGrad<Args extends Tensor[]>(
  fn: (...args: Args) => Tensor,
): (
  ...args: { [Slot in keyof Args]: TensorLike }
) => [TensorOf<Float>, { [Slot in keyof Args]: Tensor }];
/** The same, for a function whose arguments are objects or lists of tensors. */
export function valueAndGrad<Args extends unknown[]>(
  fn: (...args: Args) => Tensor,
): (...args: ArgumentsFor<Args>) => [TensorOf<Float>, GradientsFor<Args>];
export function valueAndGrad(fn: unknown): unknown {
  checkFunction('valueAndGrad', fn);
  return (...args: unknown[]) => valueAndGradients('valueAndGrad', fn as Loss, args);
}

/**
 * Turns `fn`, which returns a one-element float tensor, into a function that gives its gradient
 * with respect to each argument. What `fn` closes over is constant, an unused argument gets zeros,
 * and the tensors that `fn` makes are freed.
 */
export function grad<Args extends Tensor[]>(
  fn: (...args: Args) => Tensor,
): (...args: { [Slot in keyof Args]: TensorLike }) => { [Slot in keyof Args]: Tensor };
/**
 * An argument may also be a nested object or list of tensors. Its gradient is nested in the same
 * way.
 */
export function grad<Args extends unknown[]>(
  fn: (...args: Args) => Tensor,
): (...args: ArgumentsFor<Args>) => GradientsFor<Args>;
export function grad(fn: unknown): unknown {
  checkFunction('grad', fn);
  return (...args: unknown[]) => {
    const [value, gradients] = valueAndGradients('grad', fn as Loss, args);
    value.dispose();
    return gradients;
  };
}
