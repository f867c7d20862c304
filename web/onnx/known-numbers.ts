// Evaluates an If's condition at load time, where it depends only on sizes that are known.
//
// The graph infers a Shape's result only when the whole shape is known. But exporters often test
// one fixed size of a tensor whose batch size is dynamic, so this file follows single sizes.
import { keepsElements, type NodeProto, numberOf } from './model.js';
import type { Scope } from './scope.js';

/** How many ops to follow back from a condition. Exporters use only a few after the Shape. */
const mostSteps = 8;
const [INT64, BOOL] = [7, 9];

/** The sizes in `name`, if it is the result of a Shape. Unknown sizes are null. */
function sizesIn(scope: Scope, name: string): readonly (number | null)[] | undefined {
  const node = scope.producer(name);
  if (node?.type !== 'Shape') return undefined;
  const { shape } = scope.info(node.inputs[0] as string);
  return shape?.slice(numberOf(node, 'start', 0), numberOf(node, 'end', Infinity));
}

function resultOf(scope: Scope, node: NodeProto, depth: number): number | null | undefined {
  const [source = '', other = '', , , step] = node.inputs;
  const a = knownNumber(scope, source, depth + 1);
  switch (node.type) {
    case 'Shape':
      return sizesIn(scope, node.outputs[0] as string)?.[0];
    case 'Gather':
    case 'Slice': {
      if (step && scope.numbers(step, 1)?.[0] !== 1) return undefined;
      // Before opset 10, a Slice's start is an attribute.
      const first = other ? scope.numbers(other, 1) : scope.attribute(node, 'starts')?.values;
      return sizesIn(scope, source)?.at(first?.[0] ?? Infinity);
    }
    case 'Equal': {
      const b = knownNumber(scope, other, depth + 1);
      return a === undefined || b === undefined ? undefined : Number(a === b);
    }
    case 'Not':
      return a === undefined ? a : Number(a === 0);
    case 'Cast':
      if (numberOf(node, 'to', 0) === BOOL) return a && 1;
      return numberOf(node, 'to', 0) === INT64 ? a : undefined;
    default:
      return keepsElements.test(node.type) ? a : undefined;
  }
}

/** The value of `name`, if it is a single integer or bool that is known before any run. */
export function knownNumber(scope: Scope, name: string, depth = 0): number | undefined {
  if (name === '' || depth > mostSteps) return undefined;
  const { dtype, shape } = scope.info(name);
  if (/float/.test(dtype) || !shape?.every((size) => size === 1)) return undefined;
  const node = scope.producer(name);
  return scope.numbers(name, 1)?.[0] ?? (node && resultOf(scope, node, depth)) ?? undefined;
}
