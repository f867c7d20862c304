// Adds a model file's ops to a graph, for any format. `loader` is the name of the public function,
// such as `loadOnnx`, with which errors start.
import { StrewError } from '../errors.js';
import { bridges } from '../graph/bridges.js';

/** Fails if any of `types` has no bridge, and lists them all in one error. */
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

/** Runs `add`, and prefixes its errors with the loader and the node's `name`, if it has one. */
export function inNode(loader: string, name: string, add: () => void): void {
  try {
    add();
  } catch (error) {
    if (!(error instanceof StrewError)) throw error;
    const place = name === '' ? '' : ` node '${name}':`;
    throw new StrewError(error.code, `${loader}:${place} ${error.message}`, { cause: error });
  }
}
