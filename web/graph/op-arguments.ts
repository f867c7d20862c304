// Sorts the arguments of `Graph.op` into three groups: the names of input nodes, attributes with
// fixed values, and `sources`, which are attributes that each run reads from a node.
import { StrewError } from '../errors.js';
import { attrNamed, toAttrs } from '../runtime/attrs.js';
import { checkIsOptions, describe } from '../runtime/options.js';
import { type Attrs, attrSchemas, findOp, has, traits } from '../runtime/schema.js';
import { checkName, type Entry, listOf } from './names.js';

export function readOpArguments(
  type: string,
  inputList: unknown,
  options: unknown = {},
): [inputs: string[], attrs: Attrs, sources: Entry[]] {
  const op = findOp(type);
  if (op === undefined || has(op, traits.internal))
    throw new StrewError('graph', `there is no op ${describe(type)}`);
  const { inputs: inputNames, optionalInputs, required } = op;
  const firstOptional = inputNames.length - optionalInputs.length;
  const inputs = listOf(type, 'inputs', inputList).map((name, slot) =>
    slot >= firstOptional && optionalInputs.length > 0 && (name ?? '') === ''
      ? ''
      : checkName(type, `inputs[${slot}]`, name),
  );

  checkIsOptions(type, options);
  const takes = [...required, ...op.options];
  const named: [string, unknown][] = [];
  const rest: [string, unknown][] = [];
  const sources: Entry[] = [];
  if (required.includes('shape') && inputs.length === inputNames.length + 1) {
    sources.push(['shape', inputs.pop() as string, 0]);
  }
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    // An option such as `seed` can be both: an input if it names a node, and otherwise an
    // attribute.
    const isInput =
      optionalInputs.includes(name) && (typeof value === 'string' || !takes.includes(name));
    const slot = isInput ? inputNames.indexOf(name) : -1;
    if (inputs[slot] || sources.some(([taken]) => taken === name)) {
      throw new StrewError(
        'graph',
        `${type}: ${name} is given both as an input and as an attribute`,
      );
    }
    const attr = attrNamed(op, name);
    const isNumeric = /integer|shape|axes|list/.test(attrSchemas[attr]?.kind ?? '');
    if (slot >= 0) inputs[slot] = checkName(type, name, value);
    else if (typeof value === 'string' && isNumeric && takes.includes(attr))
      sources.push([attr, value, 0]);
    else (required.includes(attr) ? named : rest).push([name, value]);
  }
  const attrs = toAttrs(type, op, Object.fromEntries(rest), Object.fromEntries(named));
  return [Array.from(inputs, (name) => name ?? ''), attrs, sources];
}
