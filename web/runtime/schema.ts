// What C++ says about its ops and attributes, read once at start-up.
import { bindings, readText } from './wasm.js';

export interface AttrSchema {
  readonly name: string;
  /** `integer`, `boolean`, `number`, `dtype`, `shape`, `list`, or `choice`. */
  readonly kind: string;
  readonly choices: readonly string[];
  readonly slot: number;
  readonly bit: number;
}

export interface OpSchema {
  readonly name: string;
  /** What the bindings know the op by. */
  readonly number: number;
  readonly inputNames: readonly string[];
  /** Sets of attribute bits. */
  readonly required: number;
  readonly optional: number;
  readonly outputs: number;
}

export const attrSchemas: Map<string, AttrSchema> = new Map();
export const opSchemas: Map<string, OpSchema> = new Map();

export function readSchemas(): void {
  const [attrs = '', ops = ''] = readText(bindings.schema()).split('\n\n');
  attrs.split('\n').forEach((line, position) => {
    const [name = '', kind = '', slot] = line.split(' ');
    const choices = kind.split('|');
    attrSchemas.set(name, {
      name,
      kind: choices.length > 1 ? 'choice' : kind,
      choices,
      slot: Number(slot),
      bit: 1 << position,
    });
  });
  ops.split('\n').forEach((line, number) => {
    const [name = '', signature = '', required, optional, outputs] = line.split(',');
    opSchemas.set(name, {
      name,
      number,
      inputNames: signature.replace(/[?*]/g, '').split(' '),
      required: Number(required),
      optional: Number(optional),
      outputs: Number(outputs),
    });
  });
}

export function attrNamesIn(set: number): string[] {
  return [...attrSchemas.values()].filter(({ bit }) => set & bit).map(({ name }) => name);
}
