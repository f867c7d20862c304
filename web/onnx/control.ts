// Handlers for If and Loop. Each body becomes a Graph of its own, which one op of the outer graph
// compiles and runs (src/graph/control.h). An If whose condition is known is inlined instead.
import { zeros } from '../create.js';
import type { DType } from '../dtypes.js';
import { Graph } from '../graph/graph.js';
import type { Entry } from '../graph/names.js';
import { inNode } from '../models/nodes.js';
import { scope as lifetimeScope } from '../runtime/lifetime.js';
import { bindings, checked } from '../runtime/wasm.js';
import type { Tensor } from '../tensor.js';
import { damaged, op } from './failure.js';
import { knownNumber } from './known-numbers.js';
import type { GraphProto, NodeProto, ValueInfo } from './model.js';
import { Scope, type Value } from './scope.js';

/** The body in the attribute `name`. It must have the stated numbers of inputs and outputs. */
function bodyOf(node: NodeProto, name: string, inputs: number, outputs: number): GraphProto {
  const body = node.bodies.get(name);
  if (body?.inputs.length === inputs && body.outputs.length === outputs && node.outputs.length > 0)
    return body;
  throw damaged(`the ${name} of ${node.type} '${node.name}' does not fit its inputs and outputs`);
}

function resultsOf(body: Scope): Value[] {
  body.build();
  return body.proto.outputs.map(({ name }) => body.value(name));
}

/** Merges the types of two values that an output may take. It is undefined if both are tensors. */
function eitherOf(node: NodeProto, a: Value, b: Value): Value['sequence'] {
  if (!a.sequence !== !b.sequence) {
    throw damaged(`an output of ${node.type} '${node.name}' may be a tensor or a sequence`);
  }
  return a.sequence && { items: a.sequence.items ?? b.sequence?.items };
}

/** Adds a loop with one body, or a branch with two. src/graph/control.h describes the arguments. */
function addControl(
  scope: Scope,
  node: NodeProto,
  inputs: readonly string[],
  sequences: readonly Value['sequence'][],
  [body, results]: [Scope, Entry[]],
  [other, otherResults]: [Scope | undefined, Entry[]] = [undefined, []],
): void {
  const handleOf = (of?: Scope): number => of?.graph.builder(op).handle ?? 0;
  const feeds = inputs.concat(body.captured, other?.captured ?? []);
  const outputs = node.outputs.map((name, at) => scope.define(name, sequences[at]));
  inNode(op, node.name, () =>
    checked(
      node.type,
      bindings.addControl(
        handleOf(scope),
        feeds,
        outputs,
        handleOf(body),
        results,
        handleOf(other),
        otherResults,
      ),
    ),
  );
}

function inline(scope: Scope, node: NodeProto, branch: GraphProto): void {
  const results = resultsOf(new Scope(scope.loading, scope.graph, branch, scope));
  for (const [at, result] of results.entries()) scope.alias(node.outputs[at] as string, result);
}

/**
 * An Identity within a body, or of a sequence or 4-bit codes, adds no op: its output is an alias of
 * its input.
 */
export function addIdentity(scope: Scope, { inputs, outputs, attrs }: NodeProto): boolean {
  if (!inputs[0] || inputs.length + outputs.length + attrs.size !== 2 || !outputs[0]) return false;
  const value = scope.value(inputs[0]);
  if (!scope.parent && !value.sequence && !value.packed) return false;
  scope.alias(outputs[0], value);
  return true;
}

export function addIf(scope: Scope, node: NodeProto): boolean {
  const [condition = ''] = node.inputs;
  if (condition === '') throw damaged(`If '${node.name}' has no condition`);
  const branches = ['then_branch', 'else_branch'].map((name) =>
    bodyOf(node, name, 0, node.outputs.length),
  );
  const known = scope.info(condition).dtype === 'bool' ? knownNumber(scope, condition) : undefined;
  if (known !== undefined) {
    inline(scope, node, branches[known ? 0 : 1] as GraphProto);
    return true;
  }
  lifetimeScope(() => {
    const [yes, no] = branches.map((branch) => {
      const body = new Scope(scope.loading, new Graph(), branch, scope);
      return { body, results: resultsOf(body) };
    }) as [BuiltBody, BuiltBody];
    const sequences = yes.results.map((a, at) => eitherOf(node, a, no.results[at] as Value));
    const side = ({ body, results }: BuiltBody): [Scope, Entry[]] => [
      body,
      results.map((result) => ['', result.node, 0]),
    ];
    addControl(scope, node, [scope.tensor(condition)], sequences, side(yes), side(no));
  });
  return true;
}

interface BuiltBody {
  body: Scope;
  results: Value[];
}

/**
 * Declares a loop body's iteration number or condition. Each is fed as a scalar, but like
 * onnxruntime this lets the body declare it as a vector of one element.
 */
function declareScalar(body: Scope, { name, shape }: ValueInfo, dtype: DType): void {
  const isVector = shape?.length === 1;
  const scalar = isVector ? body.uniqueName(name) : body.define(name);
  body.graph.input(scalar, { dtype, shape: [] });
  if (isVector) body.graph.op('reshape', scalar, body.define(name), { shape: [1] });
}

/**
 * The value of a scan output when the loop runs zero times. Sizes that the graph cannot infer are
 * taken from the body's declaration.
 */
function emptyStack(body: Scope, { name, shape: declared }: ValueInfo): Tensor {
  const { dtype, shape: known } = body.info(name);
  const fits = declared?.length === (known ?? declared)?.length;
  const sizes = (known ?? declared ?? []).map(
    (size, axis) => size ?? (fits ? declared?.[axis] : 0) ?? 0,
  );
  return zeros([0, ...sizes], { dtype });
}

/**
 * Builds a loop's body. Carried values may change size between iterations, so their sizes are left
 * unknown. Their ranks are first assumed to stay; if one does not, the body is built again.
 */
function buildLoopBody(scope: Scope, proto: GraphProto, starts: readonly Value[]): BuiltBody {
  const { loading } = scope;
  const keepsRanks = !loading.ranksVary;
  const body = new Scope(loading, new Graph(), proto, scope);
  declareScalar(body, proto.inputs[0] as ValueInfo, 'int64');
  declareScalar(body, proto.inputs[1] as ValueInfo, 'bool');
  const ranks = starts.map(({ node, sequence }, at) => {
    const { dtype, shape } = scope.graph.node(node);
    const rank = keepsRanks ? shape?.length : undefined;
    body.graph.input(body.define(proto.inputs[2 + at]?.name as string, sequence), {
      dtype,
      shape: rank === undefined ? null : Array(rank).fill(null),
    });
    return rank;
  });
  const results = resultsOf(body);
  const rankAfter = (at: number): number | undefined =>
    body.graph.node(results[1 + at]?.node as string).shape?.length;
  if (ranks.every((rank, at) => rank === undefined || rank === rankAfter(at)))
    return { body, results };
  loading.ranksVary = true;
  return buildLoopBody(scope, proto, starts);
}

/**
 * Whether the body does nothing with carried sequence `at` but append to it. The loop can then
 * collect the new items, instead of copying the whole sequence on each iteration.
 */
function onlyAppends(body: Scope, at: number): boolean {
  const { inputs, outputs } = body.proto;
  const result = outputs[1 + at]?.name as string;
  const [reader, ...others] = body.readers(inputs[2 + at]?.name as string);
  return (
    reader?.type === 'SequenceInsert' &&
    !reader.inputs[2] &&
    reader.outputs[0] === result &&
    others.length === 0 &&
    body.readers(result).length === 1
  );
}

export function addLoop(scope: Scope, node: NodeProto): boolean {
  const [most = '', condition = '', ...carried] = node.inputs;
  const proto = bodyOf(node, 'body', 2 + carried.length, 1 + node.outputs.length);
  if (carried.includes('') || carried.length > node.outputs.length) {
    throw damaged(
      `Loop '${node.name}' does not have an input and an output for all that it carries`,
    );
  }
  const starts = carried.map((name) => scope.value(name));
  const inputs = [
    scope.tensor(most),
    scope.tensor(condition),
    ...starts.map((start) => start.node),
  ];
  lifetimeScope(() => {
    const { body, results } = buildLoopBody(scope, proto, starts);
    const sequences = starts.map((start, at) => eitherOf(node, start, results[1 + at] as Value));
    const entries = results.map((result, position): Entry => {
      const at = position - 1;
      const output = proto.outputs[position] as ValueInfo;
      if (at < 0) return ['', body.tensor(output.name), 0];
      if (at >= starts.length) {
        return ['stacked', body.tensor(output.name), emptyStack(body, output).handle];
      }
      return [sequences[at] && onlyAppends(body, at) ? 'appended' : 'carried', result.node, 0];
    });
    addControl(scope, node, inputs, sequences, [body, entries]);
  });
  return true;
}
