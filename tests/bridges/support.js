import { Graph, scope, Tensor, tensor } from 'strew';
import { expectError } from '../support/expect.js';

export const int32 = (data, shape) => tensor(data, { dtype: 'int32', shape });
export const int64 = (data, shape) => tensor(data, { dtype: 'int64', shape });
export const ints = (...values) => BigInt64Array.from(values, BigInt);

/** How much a graph knows of an op's inputs before the run. A bridge must work with each. */
export const KNOWLEDGE = ['values', 'shapes', 'ranks', 'dtypes'];

/**
 * Converts one op whose slots hold values rather than names, runs it, and gives its outputs by name.
 * A Paddle slot holds one value or, as `{ each: [...] }`, several.
 */
export function convertAndRun(knowledge, framework, { inputs, outputs = ['y'], ...desc }) {
  const graph = new Graph();
  const feeds = {};
  let count = 0;
  const declare = (value) => {
    if (value === undefined) return '';
    const name = `in${count++}`;
    const given = value instanceof Tensor ? value : tensor(value);
    if (knowledge === 'values') {
      graph.constant(name, given);
    } else {
      const shape = { shapes: given.shape, ranks: given.shape.map(() => null) }[knowledge];
      graph.input(name, { shape, dtype: given.dtype });
      feeds[name] = given;
    }
    return name;
  };
  const slotOf = ([slot, value]) => [slot, (value.each ?? [value]).map(declare)];
  const names = Array.isArray(inputs)
    ? inputs.map(declare)
    : Object.fromEntries(Object.entries(inputs).map(slotOf));
  graph.convert(framework, { ...desc, inputs: names, outputs });
  return graph.compile({ outputs: Object.values(outputs).flat() }).run(feeds);
}

/** `expectError`, for a call that makes tensors before it fails. */
export const expectFailure = (call, ...expected) => expectError(() => scope(call), ...expected);
