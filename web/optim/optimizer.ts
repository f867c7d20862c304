// The base class of Adam and Adagrad. For each parameter, a step is one call of an internal op,
// defined in src/ops/defs/optimizers.cc, whose outputs replace the parameter and its state in place.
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
import type { Tensor } from '../tensor.js';
import { type GradientOf, type IdsOf, ModelParameters } from './model.js';
import { startState } from './state.js';

/** The options of every optimiser. */
export interface OptimizerOptions {
  /** The learning rate. */
  rate?: number | undefined;
  /** A small number that is added to the divisor of each step, to keep it away from zero. */
  epsilon?: number | undefined;
  /** How strongly each step pulls the parameters that it moves towards 0. The default is 0. */
  weightDecay?: number | undefined;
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

function checkParameter(label: string, name: string, parameter: Tensor): void {
  parameter.check(label, name);
  const { dtype, device } = parameter;
  if (!isFloat(dtype))
    throw new StrewError('dtype', `${label}: ${name} has dtype ${dtype}, but must be a float`);
  if (device === 'webgpu' && dtype === 'float64') {
    const cause = `${name} has dtype float64, but on WebGPU it must be float32 or float16`;
    throw new StrewError('device', `${label}: ${cause}`);
  }
}

/** One parameter, and what the optimiser keeps for it. */
interface Trainee {
  readonly parameter: Tensor;
  /** Its name in the model. */
  readonly name: string;
  readonly op: OpSchema;
  /** By the names in `state()`. It is in the order of the op's outputs after the parameter. */
  readonly state: Map<string, Tensor>;
}

/**
 * Makes the function that frees the state. A closure made in the constructor would hold on to the
 * optimiser, which could then never be garbage collected.
 */
const freeing = (parts: Tensor[]) => (): void => disposeAll(parts);

/** What `state()` gives: `State` for one tensor, and tensors with dotted names for a nested model. */
export type StateOf<Model, State> = Model extends Tensor ? State : Record<string, Tensor>;

/** Trains a model's parameters in place. Disposing it frees its state, and leaves the model. */
export class Optimizer<
  State extends Record<string, Tensor> = Record<string, Tensor>,
  Model = Tensor,
> extends Owner {
  readonly #label: string;
  readonly #settings: Settings;
  readonly #parameters: ModelParameters;
  readonly #trainees: Trainee[];

  /** @internal */
  constructor(
    label: string,
    [plainOp, float16Op]: readonly [OpSchema, OpSchema],
    defaults: Settings,
    model: unknown,
    options: OptimizerOptions | undefined,
  ) {
    requireInit(label);
    const parameters = new ModelParameters(label, model);
    checkOptions(label, options, [...Object.keys(defaults), 'state']);
    const settings = { ...defaults };
    for (const name in defaults) {
      const value = (options as Record<string, unknown> | undefined)?.[name];
      if (value !== undefined) settings[name] = checkSetting(label, name, value);
    }
    const trainees: Trainee[] = [];
    const parts = scope(() => {
      for (const { tensor: parameter, name } of parameters.list) {
        checkParameter(label, parameters.isNested ? `parameter.${name}` : 'parameter', parameter);
        const op = parameter.dtype === 'float16' ? float16Op : plainOp;
        const prefix = parameters.isNested ? `${name}.` : '';
        const state = startState(label, prefix, op.outputs.slice(1), parameter, options?.state);
        trainees.push({ parameter, name, op, state });
      }
      return trainees.flatMap(({ state }) => [...state.values()]);
    });
    super(freeing(parts.map(keep)));
    this.#label = label;
    this.#settings = settings;
    this.#parameters = parameters;
    this.#trainees = trainees;
  }

  /** The learning rate, which a schedule may change between steps. */
  get rate(): number {
    return this.#settings.rate as number;
  }

  set rate(rate: number) {
    this.#settings.rate = checkSetting(this.#label, 'rate', rate);
  }

  /** Moves each parameter against its gradient. `gradient` is nested as the model is. */
  step(gradient: GradientOf<Model>): void {
    const label = `${this.#label}.step`;
    const gradients = this.#parameters.gradientsIn(label, 'gradient', gradient);
    this.#stepAll(label, (at) => [gradients[at]], this.#settings);
  }

  /**
   * Moves only the rows at `ids`, in time proportional to their number. `rowGradients` has the
   * shape of `gather(parameter, ids)`. The gradients of a repeated id are summed first.
   *
   * For a nested model both are nested as it is. A parameter that `ids` leaves out takes a whole
   * step.
   */
  stepRows(ids: IdsOf<Model>, rowGradients: GradientOf<Model>, options?: BoundsOptions): void {
    const label = `${this.#label}.stepRows`;
    checkOptions(label, options, ['bounds']);
    const attrs = toAttrs(label, (this.#trainees[0] as Trainee).op, options);
    const rows = this.#parameters.idsIn(label, ids);
    const gradients = this.#parameters.gradientsIn(label, 'rowGradients', rowGradients);
    const inputsOf = (at: number): unknown[] =>
      at in rows ? [gradients[at], rows[at]] : [gradients[at]];
    this.#stepAll(label, inputsOf, { ...this.#settings, ...attrs });
  }

  /** A snapshot of the state, as new tensors by name, to save or to pass as the option `state`. */
  state(): StateOf<Model, State> {
    this.check(`${this.#label}.state`, 'optimiser');
    const parts = this.#trainees.flatMap(({ state }) => [...state]);
    return scope(() =>
      Object.fromEntries(parts.map(([name, part]) => [name, stopGradient(part)])),
    ) as StateOf<Model, State>;
  }

  /** `inputsOf` gives a parameter's gradient, and its ids if it has any. */
  #stepAll(label: string, inputsOf: (at: number) => unknown[], attrs: Attrs): void {
    this.check(label, 'optimiser');
    const stepOne = (at: number, settings: Attrs): void => {
      const { parameter, name, op, state } = this.#trainees[at] as Trainee;
      const values = [parameter, ...state.values(), ...inputsOf(at)];
      const subject = this.#parameters.isNested ? `${label}: ${name}` : label;
      applyInPlace(subject, op, values, settings, 'step outside the function given to grad');
    };
    // A step that fails must change nothing. So before the first parameter moves, the others go
    // through all that could fail.
    const { length } = this.#trainees;
    for (let at = 1; at < length; at++) stepOne(at, { ...attrs, dryRun: true });
    for (let at = 0; at < length; at++) stepOne(at, attrs);
  }
}
