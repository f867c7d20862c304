// Describes each op and attribute to JavaScript. The data is generated from the C++ definitions by
// bindings/schema/main.cc.
import * as boundary from '../generated/boundary.js';

export type { Attrs, Role } from '../generated/boundary.js';
export { traits } from '../generated/boundary.js';

export type OpName = keyof typeof boundary.opSchemas;

export interface AttrSchema {
  readonly kind: boundary.AttrKind;
  /** Its bit in the set of attributes that are present in a call. */
  readonly bit: number;
  /** The byte offset of its value in the exchange block. */
  readonly offset: number;
  readonly choices: readonly string[];
}

export interface OpSchema {
  readonly name: string;
  /** The op's index in the C++ registry, by which the bindings call it. */
  readonly number: number;
  readonly traits: number;
  /**
   * The inputs' names. If an op takes any number of inputs, the last name and role cover the rest.
   */
  readonly inputs: readonly string[];
  readonly roles: readonly boundary.Role[];
  /**
   * The trailing `inputs` that may be left out. A caller passes them by name, among the options.
   */
  readonly optionalInputs: readonly string[];
  readonly outputs: readonly string[];
  /**
   * The names of the required attributes. `options` has the optional ones, apart from those that
   * only gradients and bridges may set.
   */
  readonly required: readonly string[];
  readonly options: readonly string[];
}

export const ops: Readonly<Record<OpName, OpSchema>> = boundary.opSchemas;

export const attrSchemas: Readonly<Record<string, AttrSchema>> = boundary.attrSchemas;

export function findOp(name: string): OpSchema | undefined {
  return Object.hasOwn(ops, name) ? ops[name as OpName] : undefined;
}

/** Whether an op, or a step of a program, has any of these `traits`. */
export function has(op: { readonly traits: number }, traits: number): boolean {
  return (op.traits & traits) !== 0;
}

/** The name of the input in `slot`, for messages. A repeated input is named like `list[2]`. */
export function inputName(names: readonly string[], slot: number): string {
  return names[slot] ?? `${names[names.length - 1]}[${slot}]`;
}

export function roleAt(roles: readonly boundary.Role[], slot: number): boundary.Role {
  return roles[Math.min(slot, roles.length - 1)] as boundary.Role;
}
