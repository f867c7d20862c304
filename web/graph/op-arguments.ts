// The arguments of `Graph.op`, sorted into inputs, attributes, and attributes that name a node.
import { StrewError } from '../errors.js';
import { type Attrs, toAttrs } from '../runtime/attrs.js';
import { opsByName } from '../runtime/op.js';
import { checkIsOptions, describe } from '../runtime/options.js';
import { attrNamesIn, attrSchemas } from '../runtime/schema.js';
import { checkName, type Entry, listOf } from './message.js';

/** The ops that only gradients use. */
const internalOps =
  /^(fullLike|positions|broadcastTo|(slice|gatherNd|gatherReduce)Grad|edgeDot|bagIds)$/;

export function readOpArguments(
  type: string,
  given: unknown,
  options: unknown = {},
): [inputs: string[], attrs: Attrs, sources: Entry[]] {
  const op = internalOps.test(type) ? undefined : opsByName.get(type);
  if (op === undefined) throw new StrewError('graph', `there is no op ${describe(type)}`);
  const { schema, tensorOptions } = op;
  const { inputNames } = schema;
  const firstOptional = inputNames.length - tensorOptions.length;
  const inputs = listOf(type, 'inputs', given).map((name, slot) =>
    slot >= firstOptional && tensorOptions.length > 0 && (name ?? '') === ''
      ? ''
      : checkName(type, `inputs[${slot}]`, name),
  );

  checkIsOptions(type, options);
  const required = attrNamesIn(schema.required);
  const takes = attrNamesIn(schema.required | schema.optional);
  const named: [string, unknown][] = type === 'slice' ? [['end', []]] : [];
  const rest: [string, unknown][] = [];
  const sources: Entry[] = [];
  if (required.includes('shape') && inputs.length === inputNames.length + 1) {
    sources.push(['shape', inputs.pop() as string]);
  }
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const slot = tensorOptions.includes(name) ? inputNames.indexOf(name) : -1;
    if (inputs[slot] || sources.some(([taken]) => taken === name)) {
      throw new StrewError(
        'graph',
        `${type}: ${name} is given both as an input and as an attribute`,
      );
    }
    const isNumeric = /integer|shape|list/.test(attrSchemas.get(name)?.kind ?? '');
    if (slot >= 0) inputs[slot] = checkName(type, name, value);
    else if (typeof value === 'string' && isNumeric && takes.includes(name))
      sources.push([name, value]);
    else (required.includes(name) ? named : rest).push([name, value]);
  }
  const attrs = toAttrs(schema, Object.fromEntries(rest), Object.fromEntries(named), tensorOptions);
  return [Array.from(inputs, (name) => name ?? ''), attrs, sources];
}
