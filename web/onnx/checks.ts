// Checks on a whole model, which run before any of it is built.
import { formatError } from '../io/format-errors.js';
import { checkWiring } from '../models/damage.js';
import { checkBridged } from '../models/nodes.js';
import { damaged, op } from './failure.js';
import { type GraphProto, type Model, type NodeProto, typeOf } from './model.js';

/** Before this, arithmetic broadcast by other rules. */
const oldestOpset = 7;

/**
 * Fails for ops without a bridge or a handler, for an old opset, and for sparse initializers.
 * `graphs` are the main graph and all the bodies within it.
 */
export function checkSupport(
  { opsets }: Model,
  graphs: readonly GraphProto[],
  hasHandler: (type: string) => boolean,
): void {
  const nodes = graphs.flatMap((graph) => graph.nodes);
  checkBridged(
    op,
    'onnx',
    nodes.map(typeOf).filter((type) => !hasHandler(type)),
  );
  const opset = opsets.get('') ?? 0;
  if (opset < oldestOpset && nodes.some(({ domain }) => domain === '')) {
    throw formatError(op, `the model has opset ${opset}, but needs ${oldestOpset} or later`);
  }
  if (graphs.some((graph) => graph.hasSparseInitializers))
    throw formatError(op, 'sparse initializers are not supported');
}

/** The names that a node reads: its inputs, and the outer names that its bodies use. */
export function readsOf(node: NodeProto): string[] {
  return node.inputs.concat([...node.bodies.values()].flatMap(outerNamesOf));
}

const outerNames = new WeakMap<GraphProto, string[]>();

/** The names that a graph uses without having defined them, which must come from outside it. */
function outerNamesOf(graph: GraphProto): string[] {
  const known = outerNames.get(graph);
  if (known) return known;
  const defined = new Set(['', ...sourcesOf(graph)]);
  const outer = new Set<string>();
  for (const node of graph.nodes) {
    for (const name of readsOf(node)) if (!defined.has(name)) outer.add(name);
    for (const name of node.outputs) defined.add(name);
  }
  for (const { name } of graph.outputs) if (!defined.has(name)) outer.add(name);
  const names = [...outer];
  outerNames.set(graph, names);
  return names;
}

const sourcesOf = ({ initializers, inputs }: GraphProto): string[] =>
  [...initializers, ...inputs].map(({ name }) => name);

/**
 * Checks that each name is defined once, before its use. Only bodies, which follow the main graph
 * in `graphs`, may use outer names.
 */
export function checkNames(graphs: readonly GraphProto[]): void {
  graphs.forEach((graph, at) => {
    checkWiring(damaged, {
      sources: sourcesOf(graph).concat(at > 0 ? outerNamesOf(graph) : []),
      nodes: graph.nodes.map((node) => ({ inputs: readsOf(node), outputs: node.outputs })),
      outputs: graph.outputs.map(({ name }) => name),
    });
  });
}
