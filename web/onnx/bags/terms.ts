// What the values in a loop over bags can be, in terms of the bag that a trip is at.
import type { Linear } from './linear.js';

/** The rows of `table` that a bag's `ids` pick, each times its weight. Names are the outer graph's. */
export interface Rows {
  table: string;
  ids: string;
  weights?: string | undefined;
  /** An id that is left out. */
  padding?: number | undefined;
}

export type Term =
  /** A value from around the loop, as it is. */
  | { kind: 'outer'; name: string }
  /** A constant of the body. */
  | { kind: 'constant'; shape: readonly number[]; values: readonly number[] }
  /** One integer, in a tensor of any rank. */
  | { kind: 'integer'; value: Linear }
  /** Whether `value` is above 0, or is 0. */
  | { kind: 'positive' | 'zero'; value: Linear }
  /** What a trip has appended to a sequence or a vector. */
  | { kind: 'list'; items: readonly Term[] }
  /** The positions of the bag's ids. */
  | { kind: 'positions'; padding: number }
  /** The bag's part of an outer vector, perhaps as a column. With no name it is all ones. */
  | { kind: 'part' | 'column'; name: string | undefined; padding: number | undefined }
  | { kind: 'rows'; rows: Rows }
  | { kind: 'pooled'; rows: Rows; reduce: string; keepsAxis: boolean };

/** Thrown where a loop is seen to do something else. */
export const mismatch: Error = new Error('not a loop over bags');

export function must(condition: unknown): asserts condition {
  if (!condition) throw mismatch;
}

export function as<Kind extends Term['kind']>(
  kind: Kind,
  term: Term | undefined,
): Term & { kind: Kind } {
  must(term?.kind === kind);
  return term as Term & { kind: Kind };
}

export const integer = (value: Linear): Term => ({ kind: 'integer', value });
