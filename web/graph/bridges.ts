// The registry of bridges: those built into C++, and those that callers add.
import { StrewError } from '../errors.js';
import type { TensorLike } from '../ops/types.js';
import { store } from '../runtime/convert.js';
import { flatten } from '../runtime/flatten.js';
import { scope } from '../runtime/lifetime.js';
import { badArgument, checkFunction, describe } from '../runtime/options.js';
import { bindings, requireInit } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import type { Graph } from './graph.js';
import { check, checkName, type Entry, listOf, replyText, send } from './message.js';
import { checkOnWasm } from './program.js';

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

/** Adds the nodes that stand for one op. If it throws, they are taken back. */
export type Bridge = (graph: Graph, desc: OpDescription) => void;

/** An op that has a bridge. */
export interface BridgeInfo {
  framework: string;
  type: string;
}

const added = new Map<string, BridgeInfo & { bridge: Bridge }>();

const keyOf = (framework: string, type: string): string => JSON.stringify([framework, type]);

/** Every op that {@link Graph.convert} accepts. */
export function bridges(): BridgeInfo[] {
  requireInit('bridges');
  const lines = replyText(bindings.listBridges(0), 'bridges').trim().split('\n');
  return [
    ...lines.map((line) => line.split(' ') as [string, string]),
    ...Array.from(added.values(), ({ framework, type }) => [framework, type] as const),
  ].map(([framework, type]) => ({ framework, type }));
}

/** Teaches {@link Graph.convert}, and so `loadOnnx`, an op that has no bridge yet. */
export function registerBridge(framework: string, type: string, bridge: Bridge): void {
  const op = 'registerBridge';
  checkName(op, 'framework', framework);
  checkName(op, 'type', type);
  checkFunction(op, bridge);
  requireInit(op);
  if (bridges().some((known) => known.framework === framework && known.type === type)) {
    throw new StrewError('graph', `${op}: ${framework} ${type} has a bridge already`);
  }
  added.set(keyOf(framework, type), { framework, type, bridge });
}

/** @internal */
export function findAddedBridge(framework: string, type: string): Bridge | undefined {
  return added.get(keyOf(framework, type))?.bridge;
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
      .map((name): Entry => [slot, checkName(op, `${what}[${slot}]`, name)]),
  );
}

/** Numbers cross as a tensor. What is neither that nor text can only be bookkeeping, or a mistake. */
function attrEntry([name, value]: [string, unknown]): Entry {
  if (value instanceof Tensor) return [name, '', value];
  if (typeof value === 'string') return [name, value];
  const isNumeric = (item: unknown): boolean => /^(number|bigint|boolean)$/.test(typeof item);
  if (!ArrayBuffer.isView(value) && ![value].flat(8).every(isNumeric))
    return [name, describe(value)];
  const flat = flatten(op, name, value);
  const isWhole = Array.from(flat.values).every(
    (x) => typeof x !== 'number' || Number.isSafeInteger(x),
  );
  return [name, '', store(op, name, flat, isWhole ? 'int64' : 'float64')];
}

/** @internal Converts through a built-in bridge. `handleOf` is called once the caller's code has run. */
export function convertBuiltIn(
  framework: string,
  desc: OpDescription,
  handleOf: () => number,
): void {
  const { type, inputs = [], outputs = [], attrs = {}, opset } = desc;
  scope(() => {
    const lists = [slotEntries('inputs', inputs), slotEntries('outputs', outputs)];
    const settings = entriesOf('attrs', attrs).concat(entriesOf('opset', { opset })).map(attrEntry);
    for (const [name, , numbers] of settings) if (numbers) checkOnWasm(op, name, numbers);
    send([[framework, type]], ...lists, settings);
    check(bindings.convertOp(handleOf()));
  });
}
