// The description of another framework's op, and its conversion to the entries that the built-in
// bridges read in C++.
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

/**
 * The node names in an op's slots. Usually a list, in which `''` omits an optional slot. Paddle
 * names its slots, and each has a list.
 */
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

/**
 * Numbers are passed to C++ as a tensor, and strings as they are. Any other value is passed as a
 * description of itself: a bridge will either ignore that attribute or report it.
 */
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

/**
 * @internal Converts an op through its built-in bridge. The graph's handle is fetched last, because
 * getters in `desc` could dispose the graph.
 */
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
