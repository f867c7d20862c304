// ONNX's external data: tensors whose elements are stored in other files. The caller passes the
// bytes of those files, so no path that a model names is ever opened.

import { type FileBytes, viewBytes } from '../io/bytes.js';
import { formatError } from '../io/format-errors.js';
import { badArgument, describe } from '../runtime/options.js';
import { kindOf } from '../runtime/plain.js';
import { damaged, op } from './failure.js';
import type { GraphProto, TensorProto } from './model.js';

/** The bytes of files, by the names that a model gives them. */
export type ExternalData = Readonly<Record<string, FileBytes>> | ReadonlyMap<string, FileBytes>;

/**
 * Many tensors may point at the same bytes, and each gets its own copy, so a small model could
 * demand any amount of memory. Together they may be this many times the size of the files.
 */
const mostCopies = 4;

function tensorsOf({ initializers, nodes }: GraphProto): TensorProto[] {
  const values = nodes.flatMap(({ attrs }) => [...attrs.values()]);
  return initializers.concat(
    values.flatMap((value) => (typeof value === 'object' && 'tensor' in value ? value.tensor : [])),
  );
}

export class ExternalFiles {
  readonly #files = new Map<string, Uint8Array>();
  readonly #counted = new Set<TensorProto>();
  #bytesLeft = 0;

  /** Fails if `graphs` need files that the caller did not pass, and names them all in one error. */
  constructor(graphs: readonly GraphProto[], externalData: ExternalData = {}) {
    if (!/^(Object|Map)$/.test(kindOf(externalData))) {
      throw badArgument(op, 'externalData', externalData, 'an object of bytes by file name');
    }
    const passed = new Map<string, FileBytes>(
      kindOf(externalData) === 'Map'
        ? (externalData as ReadonlyMap<string, FileBytes>)
        : Object.entries(externalData),
    );
    const tensors = graphs.flatMap(tensorsOf).filter(({ isExternal }) => isExternal);
    const missing = new Set<string>();
    for (const { name, external } of tensors) {
      const location = external.get('location');
      if (!location) throw damaged(`the data of '${name}' is in another file, which has no name`);
      const bytes = passed.get(location);
      if (bytes === undefined) missing.add(location);
      else this.#files.set(location, viewBytes(op, bytes));
    }
    if (missing.size > 0) {
      const example = [...missing].map((location) => `'${location}': bytes`).join(', ');
      throw formatError(
        op,
        `the model has data in another file; pass { externalData: { ${example} } }`,
      );
    }
    for (const { length } of this.#files.values()) this.#bytesLeft += mostCopies * length;
  }

  /** The bytes of an external tensor. `needed` is their length, unless the tensor states one. */
  bytesOf(proto: TensorProto, needed: number): Uint8Array {
    const { name, external } = proto;
    const location = external.get('location') as string;
    const file = this.#files.get(location) as Uint8Array;
    const count = (key: string): number => {
      const text = external.get(key);
      if (text === undefined) return 0;
      if (/^\d{1,15}$/.test(text)) return Number(text);
      throw damaged(`the ${key} of '${name}' is ${describe(text)}, which is no count of bytes`);
    };
    const start = count('offset');
    // Writers use a length of 0 to mean that none is stated.
    const end = start + (count('length') || needed);
    if (end > file.length) {
      throw formatError(
        op,
        `the data of '${name}' is bytes ${start} to ${end} of '${location}', which has ` +
          `only ${file.length}; is it cut short, or another model's?`,
      );
    }
    if (!this.#counted.has(proto)) this.#bytesLeft -= end - start;
    this.#counted.add(proto);
    if (this.#bytesLeft < 0) {
      throw damaged(`its tensors are more than ${mostCopies} times the size of their files`);
    }
    return file.subarray(start, end);
  }
}
