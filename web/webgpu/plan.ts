// The C++ plan of a call, from which its kernels are launched. See src/ops/op.h.
import { type DType, dtypeNames } from '../dtypes.js';
import type { Attrs } from '../runtime/attrs.js';
import type { Inputs } from '../runtime/backend.js';
import { callWith } from '../runtime/dispatch.js';
import { attrSchemas, type OpSchema } from '../runtime/schema.js';
import { bindings, maxRank, words } from '../runtime/wasm.js';

/** A walk: for each axis, its length and the strides of up to three operands. */
export type Axes = readonly (readonly [number, ...number[]])[];

/** The indices `[batches, picks, depth]` address a table `[batches, planes, rows, width]`. */
export interface Addressing {
  readonly batches: number;
  readonly planes: number;
  readonly rows: number;
  readonly picks: number;
  readonly width: number;
  readonly depth: number;
  readonly firstAxis: number;
  /** The length and stride of the axis under each coordinate. */
  readonly coordinates: Axes;
  readonly base: Axes;
}

export interface Plan {
  readonly dtype: DType;
  readonly shapes: readonly number[][];
  readonly index: Addressing;
  readonly source: Addressing;
  readonly reduce: string;
  readonly walks: readonly [Axes, Axes];
  readonly offset: number;
  readonly split: readonly [outer: number, length: number, inner: number];
}

/** Fails as the op would on wasm, for any cause that shapes, dtypes and attributes show. */
export function planOf(op: OpSchema, inputs: Inputs, attrs: Attrs): Plan {
  callWith(op.name, bindings.plan, op.number, inputs, attrs);
  let at = bindings.planAddress() >>> 2;
  const heap = words(4 * at + 1024);
  const word = (ahead: number): number => (heap[at + ahead] as number) >>> 0;
  const next = (): number => (heap[at++] as number) >>> 0;
  /** Reads `length` entries, whose fields lie in `columns` arrays of `maxRank`. */
  const table = (length: number, columns: number): Axes => {
    const entries: [number, ...number[]][] = [];
    for (let k = 0; k < length; k++) {
      const entry: [number, ...number[]] = [word(k)];
      for (let column = 1; column < columns; column++) entry.push(word(column * maxRank + k));
      entries.push(entry);
    }
    at += columns * maxRank;
    return entries;
  };
  const shape = (): number[] => {
    const sizes = Array.from({ length: word(0) }, (_, axis) => word(2 + 2 * axis));
    at += 2 + 2 * maxRank;
    return sizes;
  };
  const walk = (): Axes => table(next(), 4);
  const addressing = (): Addressing => ({
    batches: next(),
    planes: next(),
    rows: next(),
    picks: next(),
    width: next(),
    depth: next(),
    firstAxis: next(),
    coordinates: table(word(-2), 2),
    base: walk(),
  });
  const dtype = dtypeNames[word(0)] as DType;
  at += 2;
  return {
    dtype,
    shapes: [shape(), shape()].slice(0, op.outputs),
    index: addressing(),
    source: addressing(),
    reduce: attrSchemas.get('reduce')?.choices[next()] as string,
    walks: [walk(), walk()],
    offset: next(),
    split: [next(), next(), next()],
  };
}
