// The exact searches of a table: for the best k rows, and for all rows within a radius.
import { callForAll } from '../runtime/call.js';
import { badArgument, checkOptions } from '../runtime/options.js';
import { ops } from '../runtime/schema.js';
import type { Tensor, TensorOf } from '../tensor.js';
import { type TableLike, unpack } from './tables.js';
import type { BoundsOptions, TensorLike } from './types.js';

/** The dot product or the cosine, greatest first; or the Euclidean distance, least first. */
export type Metric = 'dot' | 'cosine' | 'l2';

/**
 * Rows of a table: ids `[m]` for all queries, or `[q, m]` for each, padded with -1; or flat `ids`
 * with the `offsets` at which each query's start. A repeated id counts once.
 */
export type RowIds = TensorLike | { ids: TensorLike; offsets: TensorLike };

/** Options of {@link nearest}. A row must pass every filter that is given. */
export interface NearestOptions extends BoundsOptions {
  /** The default is `'dot'`. */
  metric?: Metric | undefined;
  /** `[rows]`, or `[q, rows]` for each query. Rows where it is false, or 0, are passed over. */
  mask?: TensorLike | undefined;
  /** The only rows to search. */
  among?: RowIds | undefined;
  /** Rows to leave out. */
  exclude?: RowIds | undefined;
}

/** Options of {@link within}. */
export interface WithinOptions extends NearestOptions {
  /** The default is `'l2'`. */
  metric?: Metric | undefined;
  /** The most rows that a query gets, which are then its best. By default it gets them all. */
  limit?: number | undefined;
}

/** Splits a table into the op's input and options, and likewise each filter that has offsets. */
function unpackSearch(
  op: string,
  table: TableLike,
  options: unknown,
): [unknown, object | undefined] {
  const [rows, withTable] = unpack(op, table, options);
  let all = withTable as Record<string, unknown> | undefined;
  for (const name of ['among', 'exclude']) {
    const bags = all?.[name] as { ids?: unknown; offsets?: unknown } | undefined;
    if (bags?.ids === undefined) continue;
    checkOptions(`${op}: ${name}`, bags, ['ids', 'offsets']);
    if (bags.offsets === undefined)
      throw badArgument(op, `${name}.offsets`, undefined, 'a tensor or an array');
    all = { ...all, [name]: bags.ids, [`${name}Offsets`]: bags.offsets };
  }
  return [rows, all];
}

/**
 * The `k` rows of `table` that are nearest to a query `[d]`, or to each of `[q, d]`, by exact search:
 * their scores and int32 positions, best first. A row or query with a NaN matches nothing, and a place
 * that no row fills has index -1. The scores are float32, or float64 for a table of float64 or of
 * integers of 32 bits or more.
 */
export function nearest(
  table: TableLike,
  queries: TensorLike,
  k: number,
  options?: NearestOptions,
): { values: TensorOf<'float32' | 'float64'>; indices: TensorOf<'int32'> } {
  const [rows, all] = unpackSearch('nearest', table, options);
  const [values, indices] = callForAll(ops.nearest, [rows, queries], all, { k }) as [
    Tensor,
    Tensor,
  ];
  return { values, indices };
}

/**
 * Every row `from` of `table` that lies within `radius` of query `to`, with its distance, by query
 * and then best first. For `'dot'` and `'cosine'`, `radius` is the least score. The pairs are int32,
 * and are the edges that `gatherReduce` takes. Scores are as those of {@link nearest}.
 */
export function within(
  table: TableLike,
  queries: TensorLike,
  radius: number,
  options?: WithinOptions,
): { from: TensorOf<'int32'>; to: TensorOf<'int32'>; values: TensorOf<'float32' | 'float64'> } {
  const [rows, all] = unpackSearch('within', table, options);
  const [values, from, to] = callForAll(ops.within, [rows, queries], all, { radius }) as [
    Tensor,
    Tensor,
    Tensor,
  ];
  return { values, from, to };
}
