// From a model file's ops to a graph's nodes, in any format. `loader` is the function's name.
import { StrewError } from '../errors.js';
import { bridges } from '../graph/bridges.js';
import type { OpDescription } from '../graph/description.js';
import type { Graph } from '../graph/graph.js';
import { bindings } from '../runtime/wasm.js';

/** One error lists all the `types` that have no bridge. */
export function checkBridged(loader: string, framework: string, types: Iterable<string>): void {
  const unknown = new Set(types);
  for (const bridge of bridges()) if (bridge.framework === framework) unknown.delete(bridge.type);
  if (unknown.size === 0) return;
  const advice = `registerBridge('${framework}', type, bridge) adds one`;
  throw new StrewError(
    'graph',
    `${loader}: these ops have no bridge: ${[...unknown].join(', ')}; ${advice}`,
  );
}

/** Converts one op. An error names the node as the file does, unless `name` is empty. */
export function convertNode(
  loader: string,
  graph: Graph,
  framework: string,
  name: string,
  desc: OpDescription,
): void {
  inNode(loader, name, () => graph.convert(framework, desc));
}

/** Adds ops as a bridge would, so that their errors give no advice on options. */
export function asBridge(loader: string, graph: Graph, add: () => void): void {
  const { handle } = graph.builder(loader);
  const first = bindings.graphSize(handle);
  inNode(loader, '', add);
  bindings.markBridged(handle, first);
}

/** Calls `add`, whose errors then name the node likewise. */
export function inNode(loader: string, name: string, add: () => void): void {
  try {
    add();
  } catch (error) {
    if (!(error instanceof StrewError)) throw error;
    const place = name === '' ? '' : ` node '${name}':`;
    throw new StrewError(error.code, `${loader}:${place} ${error.message}`, { cause: error });
  }
}
