// The option `names`, which picks some of the tensors in a file.
import { StrewError } from '../errors.js';
import { checkOptions } from '../runtime/options.js';
import type { Tensor } from '../tensor.js';
import { quote } from './format-errors.js';

/** Options for reading a file that holds several tensors. */
export interface ReadOptions<Name extends string = string> {
  /** The tensors to read; all by default. The others cost no memory and may be of any dtype. */
  names?: readonly Name[] | undefined;
}

/** A file's tensors by name. Those that `names` asked for are known to be there. */
export type TensorsNamed<Name extends string> = Record<string, Tensor> & Record<Name, Tensor>;

const MOST_NAMES_LISTED = 8;

/** Looks an entry up, or throws an error that lists the names that the file does have. */
export function entryNamed<Entry>(
  op: string,
  entries: ReadonlyMap<string, Entry>,
  name: string,
): Entry {
  const entry = entries.get(name);
  if (entry !== undefined) return entry;
  const listed = [...entries.keys()].slice(0, MOST_NAMES_LISTED).map(quote);
  if (entries.size > listed.length) listed.push(`and ${entries.size - listed.length} more`);
  throw new StrewError(
    'argument',
    `${op}: the file has no tensor named ${quote(name)}; it holds ${listed.join(', ') || 'none'}`,
  );
}

/** The entries of a file that `options` asks for. */
export function select<Entry>(
  op: string,
  entries: ReadonlyMap<string, Entry>,
  options: ReadOptions | undefined,
): [string, Entry][] {
  checkOptions(op, options, ['names']);
  const names = options?.names;
  if (names === undefined) return [...entries];
  if (!Array.isArray(names) || ![...names].every((name) => typeof name === 'string')) {
    throw new StrewError('argument', `${op}: names must be an array of strings`);
  }
  return [...new Set<string>(names)].map((name) => [name, entryNamed(op, entries, name)]);
}
