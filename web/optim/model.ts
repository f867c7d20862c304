// A model is one parameter, or parameters in nested lists and plain objects. This file finds and
// names them, and picks out what belongs to each from a gradient that is nested in the same way.
import { StrewError } from '../errors.js';
import type { TensorLike } from '../ops/types.js';
import { badArgument } from '../runtime/options.js';
import { deepestNesting, isPlainObject } from '../runtime/plain.js';
import { Tensor } from '../tensor.js';

/** `Model` with a `Leaf` in the place of each tensor. */
type NestedLike<Model, Leaf> = Model extends Tensor
  ? Leaf
  : Model extends object
    ? { readonly [Key in keyof Model]: NestedLike<Model[Key], Leaf> }
    : Extract<Model, undefined>;

type SomeOf<Model> = Model extends Tensor
  ? TensorLike
  : { readonly [Key in keyof Model]?: SomeOf<Model[Key]> | undefined };

// Each of the next three names the case of one tensor outright. The conditional types above would
// not resolve in code that is generic in its tensor's type.

/** A tensor, or nested lists and plain objects that hold only tensors. */
export type Trainable<Model> = Tensor | (Model & NestedLike<Model, Tensor>);

/** What `step` takes: a gradient for each parameter, or the list of one that `grad` puts it in. */
export type GradientOf<Model> =
  TensorLike | NestedLike<Model, TensorLike> | readonly [NestedLike<Model, Tensor>];

/** The ids of each parameter's rows. Within a model, a parameter without any takes a whole step. */
export type IdsOf<Model> = TensorLike | SomeOf<Model>;

/** The keys that lead from a model to one of its parts. */
type Path = readonly string[];

/** A copy of a model's nesting, with the number of each parameter in its place. */
type Outline = number | { readonly isList: boolean; readonly members: Map<string, Outline> };

/** @internal */
export interface Parameter {
  readonly tensor: Tensor;
  /** Its keys, joined by dots. It is empty for a model that is one tensor. */
  readonly name: string;
}

const nameIn = (whole: string, path: Path): string => [whole, ...path].join('.');

/** The members that are not undefined, which `grad` also passes over. */
const membersOf = (value: object): [string, unknown][] =>
  Object.entries(value).filter(([, item]) => item !== undefined);

/** Keys keep their own dots, as those from a file have them, unless two names would be the same. */
function namesOf(paths: readonly Path[]): string[] {
  const names = paths.map((path) => path.join('.'));
  if (new Set(names).size === names.length) return names;
  return paths.map((path) => path.map((key) => key.replace(/[.\\]/g, '\\$&')).join('.'));
}

/** How many lists enclose the first tensor or object in `value`. NaN if they hold plain data. */
function listDepth(value: unknown): number {
  let depth = 0;
  for (; Array.isArray(value) && depth <= deepestNesting; depth++) value = value[0];
  return value instanceof Tensor || isPlainObject(value) ? depth : Number.NaN;
}

/** @internal The parameters that a model has when its optimiser is made. */
export class ModelParameters {
  readonly list: readonly Parameter[];
  readonly #outline: Outline;
  readonly #listDepth: number;

  constructor(label: string, model: unknown) {
    const paths = new Map<Tensor, Path>();
    const outlineOf = (value: unknown, path: Path): Outline => {
      const name = nameIn('parameter', path);
      if (value instanceof Tensor) {
        const earlier = paths.get(value);
        if (earlier === undefined) return paths.set(value, path).size - 1;
        const cause = `${name} is the same tensor as ${nameIn('parameter', earlier)}`;
        throw new StrewError('argument', `${label}: ${cause}; put it in the model once`);
      }
      const isList = Array.isArray(value);
      if (!isList && !isPlainObject(value))
        throw badArgument(label, name, value, 'a tensor, or a list or plain object of tensors');
      if (path.length === deepestNesting)
        throw badArgument(label, 'parameter', model, `nested at most ${deepestNesting} deep`);
      const members = new Map<string, Outline>();
      for (const [key, item] of membersOf(value)) members.set(key, outlineOf(item, [...path, key]));
      return { isList, members };
    };
    this.#outline = outlineOf(model, []);
    if (paths.size === 0) throw badArgument(label, 'parameter', model, 'at least one tensor');
    const names = namesOf([...paths.values()]);
    this.list = [...paths.keys()].map((tensor, at) => ({ tensor, name: names[at] as string }));
    this.#listDepth = listDepth(model);
  }

  /** Whether the model is a list or an object. */
  get isNested(): boolean {
    return typeof this.#outline !== 'number';
  }

  /** Each parameter's gradient. `grad` gives a list with one for each argument, which serves too. */
  gradientsIn(label: string, name: string, value: unknown): unknown[] {
    const isWrapped =
      Array.isArray(value) && value.length === 1 && listDepth(value) === this.#listDepth + 1;
    return this.#partsOf(label, name, isWrapped ? value[0] : value, true);
  }

  /** Each parameter's ids, or undefined if it has none. */
  idsIn(label: string, value: unknown): unknown[] {
    return this.#partsOf(label, 'ids', value, false);
  }

  #partsOf(label: string, whole: string, nested: unknown, needsAll: boolean): unknown[] {
    if (!this.isNested) return [nested];
    const parts: unknown[] = [];
    const collect = (outline: Outline, value: unknown, path: Path): void => {
      const name = nameIn(whole, path);
      if (value === undefined && path.length > 0) {
        if (needsAll) throw new StrewError('argument', `${label}: ${name} is missing`);
        return;
      }
      if (typeof outline === 'number') {
        parts[outline] = value;
        return;
      }
      if (!(outline.isList ? Array.isArray(value) : isPlainObject(value))) {
        const kind = outline.isList ? 'a list' : 'a plain object';
        throw badArgument(label, name, value, `${kind}, as in the model`);
      }
      const given = new Map(membersOf(value as object));
      for (const key of given.keys()) {
        if (outline.members.has(key)) continue;
        throw new StrewError('argument', `${label}: ${name}.${key} is not in the model`);
      }
      for (const [key, member] of outline.members) collect(member, given.get(key), [...path, key]);
    };
    collect(this.#outline, nested, []);
    return parts;
  }
}
