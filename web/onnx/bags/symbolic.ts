// The symbolic values that stand in for tensors while a loop's body is evaluated. Each describes a
// tensor relative to the bag that the current iteration pools.
import type { Linear } from './linear.js';

/**
 * The rows of `table` that a bag's `ids` pick, each multiplied by its weight. The strings are names
 * in the graph around the loop.
 */
export interface BagRows {
  table: string;
  ids: string;
  weights?: string | undefined;
  /** The padding id, whose rows are left out. */
  padding?: number | undefined;
}

export type Symbolic =
  /** A value of the graph around the loop, unchanged. */
  | { kind: 'outer'; name: string }
  /** A constant of the body. */
  | { kind: 'constant'; shape: readonly number[]; values: readonly number[] }
  /** One integer, in a tensor of any rank. */
  | { kind: 'integer'; value: Linear }
  /** A condition: that `value` is above 0, or that it is 0. */
  | { kind: 'positive' | 'zero'; value: Linear }
  /** The items that this iteration has appended to a sequence or a vector. */
  | { kind: 'list'; items: readonly Symbolic[] }
  /** The positions of those of the bag's ids that are not `padding`. */
  | { kind: 'positions'; padding: number }
  /**
   * The bag's slice of an outer vector, as a vector or a column. Without a name, it is all ones.
   */
  | { kind: 'part' | 'column'; name: string | undefined; padding: number | undefined }
  | { kind: 'rows'; rows: BagRows }
  | { kind: 'pooled'; rows: BagRows; reduce: string; keepsAxis: boolean };

/** Thrown as soon as a loop is found not to be an embedding bag. */
export const mismatch: Error = new Error('not a loop over bags');

export function must(condition: unknown): asserts condition {
  if (!condition) throw mismatch;
}

/** Narrows `value` to `kind`, or throws {@link mismatch}. */
export function as<Kind extends Symbolic['kind']>(
  kind: Kind,
  value: Symbolic | undefined,
): Symbolic & { kind: Kind } {
  must(value?.kind === kind);
  return value as Symbolic & { kind: Kind };
}

export const integer = (value: Linear): Symbolic => ({ kind: 'integer', value });
