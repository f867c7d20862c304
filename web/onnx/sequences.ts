// Handlers for the sequence ops that exporters use in loops. A sequence is a list of tensors,
// packed into one tensor of bytes as src/graph/sequence.h describes.
import { inNode } from '../models/nodes.js';
import { damaged, op } from './failure.js';
import { type NodeProto, numberOf } from './model.js';
import type { Scope, Value } from './scope.js';

function sequenceInput(scope: Scope, { type, name, inputs, outputs }: NodeProto): Value {
  const value = inputs[0] && outputs.length === 1 ? scope.value(inputs[0]) : undefined;
  if (value?.sequence) return value;
  throw damaged(`${type} '${name}' needs a sequence, and one output`);
}

/**
 * SequenceEmpty. Its `dtype` is ignored, because PyTorch writes float32 whatever it later inserts.
 */
export function addEmpty(scope: Scope, { outputs }: NodeProto): boolean {
  for (const name of outputs) {
    scope.graph.constant(scope.define(name, { items: undefined }), new Uint8Array());
  }
  return true;
}

export function addInsert(scope: Scope, node: NodeProto): boolean {
  const [, item = '', position = ''] = node.inputs;
  const inputs = [sequenceInput(scope, node).node, scope.tensor(item), scope.tensor(position)];
  if (item === '') throw damaged(`SequenceInsert '${node.name}' has no tensor`);
  const output = scope.define(node.outputs[0] as string, { items: scope.info(item).dtype });
  scope.graph.builder(op).op('sequenceInsert', inputs, [output], {});
  return true;
}

export function addConcat(scope: Scope, node: NodeProto): boolean {
  const { node: input, sequence } = sequenceInput(scope, node);
  const axis = numberOf(node, 'axis', Number.NaN);
  if (!Number.isInteger(axis)) throw damaged(`ConcatFromSequence '${node.name}' has no axis`);
  const attrs = {
    axis,
    keepDims: numberOf(node, 'new_axis', 0) !== 0,
    dtype: sequence?.items ?? 'float32',
  };
  const output = scope.define(node.outputs[0] as string);
  inNode(op, node.name, () => scope.graph.builder(op).op('sequenceJoin', [input], [output], attrs));
  return true;
}
