// Another framework's op, as a caller describes it and as a built-in bridge takes it.
import type { TensorLike } from '../ops/types.js';
import { store } from '../runtime/convert.js';
import { flatten } from '../runtime/flatten.js';
import { scope } from '../runtime/lifetime.js';
import { badArgument, describe } from '../runtime/options.js';
import { isScalar } from '../runtime/plain.js';
import { attributeType } from '../runtime/plain-numbers.js';
import { bindings, checked } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { checkName, type Entry, listOf } from './names.js';
import { checkOnWasm } from './on-wasm.js';

/** Node names: a list, where `''` is one left out, or for Paddle a list for each named slot. */
export type Slots = readonly string[] | Readonly<Record<string, readonly string[]>>;

/** One op, as its framework describes it. */
export interface OpDescription {
  type: string;
  /** The framework's own name for the node, which has no effect. */
  name?: string | undefined;
  inputs?: Slots | undefined;
  outputs: Slots;
  attrs?: Readonly<Record<string, TensorLike | string | readonly string[] | undefined>> | undefined;
  /** For ONNX, the version of the operator set; by default the newest. */
  opset?: number | undefined;
}

const op = 'convert';

function entriesOf(what: string, value: unknown): [string, unknown][] {
  if (typeof value !== 'object' || value === null) throw badArgument(op, what, value, 'an object');
  return Object.entries(value).filter(([, item]) => item !== undefined);
}

function slotEntries(what: string, slots: unknown): Entry[] {
  return entriesOf(what, typeof slots === 'string' ? [slots] : slots).flatMap(([slot, names]) =>
    listOf(op, `${what}[${slot}]`, names)
      .filter((name) => name !== '')
      .map((name): Entry => [slot, checkName(op, `${what}[${slot}]`, name), 0]),
  );
}

/** Numbers cross as a tensor. What is neither that nor text can only be bookkeeping, or a mistake. */
function readAttr([name, value]: [string, unknown]): [
  name: string,
  text: string,
  numbers?: Tensor,
] {
  if (value instanceof Tensor) return [name, '', value];
  if (typeof value === 'string') return [name, value];
  if (!ArrayBuffer.isView(value) && ![value].flat(8).every(isScalar))
    return [name, describe(value)];
  const flat = flatten(op, name, value);
  return [name, '', store(op, name, flat, attributeType(flat))];
}

/** @internal Converts through a built-in bridge. `handleOf` is called once the caller's code has run. */
export function convertBuiltIn(
  framework: string,
  desc: OpDescription,
  handleOf: () => number,
): void {
  const { type, inputs = [], outputs = [], attrs = {}, opset } = desc;
  scope(() => {
    const [reads, writes] = [slotEntries('inputs', inputs), slotEntries('outputs', outputs)];
    const settings = entriesOf('attrs', attrs).concat(entriesOf('opset', { opset })).map(readAttr);
    for (const [name, , numbers] of settings) if (numbers) checkOnWasm(op, name, numbers);
    const entries = settings.map(
      ([name, text, numbers]): Entry => [name, text, numbers?.handle ?? 0],
    );
    checked(undefined, bindings.convertOp(handleOf(), framework, type, reads, writes, entries));
  });
}
