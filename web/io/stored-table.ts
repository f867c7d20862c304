// A quantised table in a safetensors file. Its tensors have the names of its members, and `bits` is
// in the metadata. docs/tables.md describes the format.
import { StrewError } from '../errors.js';
import type { SafetensorsHeader } from './safetensors-header.js';
import type { HeaderEntry } from './safetensors-layout.js';

type Named<Value> = Readonly<Record<string, Value>>;

/** The tensors and the metadata to write. Only those of a quantised table change. */
export function withBitsInMetadata(
  op: string,
  given: Named<unknown>,
  metadata: Named<string>,
): [tensors: Named<unknown>, metadata: Named<string>] {
  if (given.codes === undefined || given.scales === undefined) return [given, metadata];
  const tensors = { ...given };
  for (const optional of ['biases', 'bits'])
    if (given[optional] === undefined) delete tensors[optional];
  const { bits } = given;
  if (typeof bits !== 'number') return [tensors, metadata];
  if (metadata.bits !== undefined && metadata.bits !== `${bits}`) {
    const message = `the table has ${bits} bits, but metadata.bits is '${metadata.bits}'`;
    throw new StrewError('argument', `${op}: ${message}`);
  }
  delete tensors.bits;
  return [tensors, { ...metadata, bits: `${bits}` }];
}

/** The `bits` of the quantised table in a file, if it has one and says. */
export function storedBits(
  { entries, readMetadata }: SafetensorsHeader,
  readNumber: (entry: HeaderEntry) => number,
): number | undefined {
  if (!entries.has('codes') || !entries.has('scales')) return undefined;
  const entry = entries.get('bits');
  if (entry !== undefined) return entry.shape.length === 0 ? readNumber(entry) : undefined;
  const { bits } = readMetadata();
  // Other text under this key belongs to whoever wrote the file.
  return /^\d+$/.test(bits ?? '') ? Number(bits) : undefined;
}
