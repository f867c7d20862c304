// The base class of Adam and Adagrad. A step is one call of an internal op, defined in
// src/ops/defs/optimizers.cc, whose outputs replace the parameter and the state in place.
import { isFloat } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { stopGradient } from '../ops/stop-gradient.js';
import type { BoundsOptions, TensorLike } from '../ops/types.js';
import { toAttrs } from '../runtime/attrs.js';
import { applyInPlace } from '../runtime/call.js';
import { disposeAll, keep, scope } from '../runtime/lifetime.js';
import { badArgument, checkOptions } from '../runtime/options.js';
import { Owner } from '../runtime/owner.js';
import type { Attrs, OpSchema } from '../runtime/schema.js';
import { requireInit } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { startState } from './state.js';

/** The options of every optimiser. */
export interface OptimizerOptions {
  /** The learning rate. */
  rate?: number | undefined;
  /** A small number that is added to the divisor of each step, to keep it away from zero. */
  epsilon?: number | undefined;
  /** A result of `state()` to resume from. Tensors under other names are ignored. */
  state?: Readonly<Record<string, TensorLike>> | undefined;
}

type Settings = Record<string, number>;

function checkSetting(label: string, name: string, value: unknown): number {
  const isDecay = name.startsWith('beta');
  if (typeof value === 'number' && value >= 0 && value < (isDecay ? 1 : Infinity)) return value;
  throw badArgument(
    label,
    name,
    value,
    isDecay ? 'at least 0 and below 1' : 'a finite number from 0 up',
  );
}

/**
 * Makes the function that frees the state. A closure made in the constructor would hold on to the
 * optimiser, which could then never be garbage collected.
 */
const freeing = (parts: Tensor[]) => (): void => disposeAll(parts);

/** Trains one parameter in place. Disposing it frees its state, and leaves the parameter. */
export class Optimizer<
  State extends Record<string, Tensor> = Record<string, Tensor>,
> extends Owner {
  readonly #label: string;
  readonly #op: OpSchema;
  readonly #settings: Settings;
  readonly #parameter: Tensor;
  /** In the order of the op's outputs, without the first, which is the parameter. */
  readonly #state: Tensor[];

  /** @internal */
  constructor(
    label: string,
    [plainOp, float16Op]: readonly [OpSchema, OpSchema],
    defaults: Settings,
    parameter: Tensor,
    options: OptimizerOptions | undefined,
  ) {
    requireInit(label);
    if (!(parameter instanceof Tensor))
      throw badArgument(label, 'parameter', parameter, 'a tensor');
    checkOptions(label, options, [...Object.keys(defaults), 'state']);
    const settings = { ...defaults };
    for (const name in defaults) {
      const value = (options as Record<string, unknown> | undefined)?.[name];
      if (value !== undefined) settings[name] = checkSetting(label, name, value);
    }
    parameter.check(label, 'parameter');
    if (!isFloat(parameter.dtype)) {
      throw new StrewError(
        'dtype',
        `${label}: parameter has dtype ${parameter.dtype}, but must be a float`,
      );
    }
    if (parameter.device === 'webgpu' && parameter.dtype === 'float64') {
      const cause = 'parameter has dtype float64, but on WebGPU it must be float32 or float16';
      throw new StrewError('device', `${label}: ${cause}`);
    }
    const op = parameter.dtype === 'float16' ? float16Op : plainOp;
    const state = scope(() => startState(label, op.outputs.slice(1), parameter, options?.state));
    super(freeing(state.map(keep)));
    this.#label = label;
    this.#op = op;
    this.#settings = settings;
    this.#parameter = parameter;
    this.#state = state;
  }

  /** The learning rate, which a schedule may change between steps. */
  get rate(): number {
    return this.#settings.rate as number;
  }

  set rate(rate: number) {
    this.#settings.rate = checkSetting(this.#label, 'rate', rate);
  }

  /** Moves the parameter against `gradient`, which has its shape. */
  step(gradient: TensorLike): void {
    this.#apply(`${this.#label}.step`, [gradient], {});
  }

  /**
   * Moves only the rows at `ids`, in time proportional to their number. `rowGradients` has the
   * shape of `gather(parameter, ids)`. The gradients of a repeated id are summed first.
   */
  stepRows(ids: TensorLike, rowGradients: TensorLike, options?: BoundsOptions): void {
    const label = `${this.#label}.stepRows`;
    checkOptions(label, options, ['bounds']);
    this.#apply(label, [rowGradients, ids], toAttrs(label, this.#op, options));
  }

  /** A snapshot of the state, as new tensors by name, to save or to pass as the option `state`. */
  state(): State {
    this.check(`${this.#label}.state`, 'optimiser');
    const names = this.#op.outputs.slice(1);
    return scope(() =>
      Object.fromEntries(this.#state.map((part, at) => [names[at], stopGradient(part)])),
    ) as State;
  }

  #apply(label: string, gradientAndIds: unknown[], attrs: Attrs): void {
    this.check(label, 'optimiser');
    const values = [this.#parameter, ...this.#state, ...gradientAndIds];
    const advice = 'step outside the function given to grad';
    applyInPlace(label, this.#op, values, { ...this.#settings, ...attrs }, advice);
  }
}
