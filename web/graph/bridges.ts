// The registry of bridges: those built into C++, and those that callers add.
import { StrewError } from '../errors.js';
import { checkFunction } from '../runtime/options.js';
import { bindings, checked, requireInit } from '../runtime/wasm.js';
import type { OpDescription } from './description.js';
import { addedBridge, addedBridges, type Graph } from './graph.js';
import { checkName } from './names.js';

/** Adds the nodes that stand for one op. If it throws, they are taken back. */
export type Bridge = (graph: Graph, desc: OpDescription) => void;

/** An op that has a bridge. */
export interface BridgeInfo {
  framework: string;
  type: string;
}

function builtInBridges(op: string): (BridgeInfo & { isReplaceable: boolean })[] {
  requireInit(op);
  return JSON.parse(checked(op, bindings.listBridges()));
}

/** Every op that {@link Graph.convert} accepts. */
export function bridges(): BridgeInfo[] {
  const builtIn = builtInBridges('bridges').filter(
    ({ framework, type }) => !addedBridge(framework, type),
  );
  return [...builtIn, ...addedBridges].map(({ framework, type }) => ({ framework, type }));
}

/**
 * Teaches {@link Graph.convert}, and so the loaders, an op that has no bridge yet. It may also take
 * the place of a built-in bridge that the first release lacked.
 */
export function registerBridge(framework: string, type: string, bridge: Bridge): void {
  const op = 'registerBridge';
  checkName(op, 'framework', framework);
  checkName(op, 'type', type);
  checkFunction(op, bridge);
  const isFixed = builtInBridges(op).some(
    (known) => known.framework === framework && known.type === type && !known.isReplaceable,
  );
  if (isFixed || addedBridge(framework, type)) {
    throw new StrewError('graph', `${op}: ${framework} ${type} has a bridge already`);
  }
  addedBridges.push({ framework, type, bridge });
}
