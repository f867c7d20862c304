// What C++ says about its ops and attributes. The build generates it.
import * as boundary from '../generated/boundary.js';

export type { Attrs, Role } from '../generated/boundary.js';
export { traits } from '../generated/boundary.js';

export type OpName = keyof typeof boundary.opRows;

export interface AttrSchema {
  readonly kind: boundary.AttrKind;
  /** Its place in the set of those that are given. */
  readonly bit: number;
  /** Where its value goes in the exchange block. */
  readonly offset: number;
  readonly choices: readonly string[];
}

export interface OpSchema {
  readonly name: string;
  /** What the bindings know the op by. */
  readonly number: number;
  readonly traits: number;
  /** The last stands for any further ones, as does the last of `roles`. */
  readonly inputs: readonly string[];
  readonly roles: readonly boundary.Role[];
  /** The last of `inputs`, which a caller names among the options. */
  readonly optionalInputs: readonly string[];
  readonly outputs: readonly string[];
  /** Attributes. Those that only gradients and bridges set are not among the `options`. */
  readonly required: readonly string[];
  readonly options: readonly string[];
}

export const ops = Object.fromEntries(
  Object.entries(boundary.opRows).map(([name, [traits, ...lists]], number) => {
    // As keys, the names are interned, which makes an eager call's comparisons of them quick.
    const [inputs, roles, optionalInputs, outputs, required, options] = lists.map((list) =>
      (list.match(/\w+/g) ?? []).flatMap((word) => Object.keys({ [word]: 0 })),
    );
    const op = { name, number, traits, inputs, roles, optionalInputs, outputs, required, options };
    return [name, op as OpSchema];
  }),
) as Readonly<Record<OpName, OpSchema>>;

export const attrSchemas: Readonly<Record<string, AttrSchema>> = boundary.attrSchemas;

export function findOp(name: string): OpSchema | undefined {
  return Object.hasOwn(ops, name) ? ops[name as OpName] : undefined;
}

/** Whether an op, or a step of a program, has any of these `traits`. */
export function has(op: { readonly traits: number }, traits: number): boolean {
  return (op.traits & traits) !== 0;
}

export function inputName(names: readonly string[], slot: number): string {
  return names[slot] ?? `${names[names.length - 1]}[${slot}]`;
}

export function roleAt(roles: readonly boundary.Role[], slot: number): boundary.Role {
  return roles[Math.min(slot, roles.length - 1)] as boundary.Role;
}
