// The registry of bridges: those built into C++, and those that callers add.
import { StrewError } from '../errors.js';
import { checkFunction } from '../runtime/options.js';
import { bindings, checked, requireInit } from '../runtime/wasm.js';
import type { OpDescription } from './description.js';
import { addedBridge, addedBridges, type Graph } from './graph.js';
import { checkName } from './names.js';

/** Adds the nodes that stand for one op. If it throws, the nodes that it added are removed. */
export type Bridge = (graph: Graph, desc: OpDescription) => void;

/** An op that has a bridge. */
export interface BridgeInfo {
  framework: string;
  type: string;
}

/** Every op that {@link Graph.convert} accepts. */
export function bridges(): BridgeInfo[] {
  requireInit('bridges');
  const builtIn: BridgeInfo[] = JSON.parse(checked('bridges', bindings.listBridges()));
  const inUse = builtIn.filter(({ framework, type }) => !addedBridge(framework, type));
  return [...inUse, ...addedBridges].map(({ framework, type }) => ({ framework, type }));
}

/**
 * Teaches {@link Graph.convert}, and so the loaders, an op. It takes the place of any built-in
 * bridge for that op. Each op can be registered once.
 */
export function registerBridge(framework: string, type: string, bridge: Bridge): void {
  const op = 'registerBridge';
  checkName(op, 'framework', framework);
  checkName(op, 'type', type);
  checkFunction(op, bridge);
  if (addedBridge(framework, type)) {
    throw new StrewError('graph', `${op}: ${framework} ${type} has a bridge already`);
  }
  addedBridges.push({ framework, type, bridge });
}
