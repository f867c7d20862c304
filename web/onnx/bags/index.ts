// Recognises the loops that PyTorch exports for nn.EmbeddingBag, and replaces each with one
// `embeddingBag`.
//
// The exporters write that loop in several forms, so it is not matched as a pattern. Its body is
// evaluated on symbolic values instead (iteration.ts), once for each kind of bag. If the result is
// always the bag's pooled rows, the loop is an embedding bag.
import { type NodeProto, numberOf } from '../model.js';
import type { Scope } from '../scope.js';
import { type Bag, Iteration } from './iteration.js';
import { constant, isSame, plus } from './linear.js';
import { Outer } from './outer.js';
import { as, mismatch, must, type Symbolic } from './symbolic.js';

interface Bags {
  pooled: Symbolic & { kind: 'pooled' };
  offsets: string;
  /**
   * The node whose output is the pooled rows: the loop, or the one that concatenates its sequence.
   */
  last: NodeProto;
  output: string;
}

/** Whether `value` is a row of zeros with the shape of one bag's result. */
function isZeros(outer: Outer, value: Symbolic, { rows, keepsAxis }: Bags['pooled']): boolean {
  const width = outer.scope.info(rows.table).shape?.[1];
  const fits = (shape: unknown): boolean =>
    !!width && `${shape}` === `${keepsAxis ? [1, width] : width}`;
  if (value.kind === 'outer')
    return fits(outer.scope.info(value.name).shape) && outer.isAll(value.name, 0);
  return value.kind === 'constant' && fits(value.shape) && value.values.every((x) => x === 0);
}

/** Finds what the loop pools, or throws `mismatch`. */
function recognise(scope: Scope, loop: NodeProto): Bags {
  const used = loop.outputs.filter((name) => name && scope.readers(name).length > 0);
  must(used.length === 1);
  const slot = loop.outputs.indexOf(used[0] as string);
  const isCarried = slot < loop.inputs.length - 2;
  const outer = new Outer(scope);
  const follow = (bag: Bag): [Iteration, Symbolic] => {
    const iteration = new Iteration(outer, bag);
    const result = iteration.run(loop)[slot] as Symbolic;
    const items = isCarried ? as('list', result).items : [result];
    must(items.length === 1);
    return [iteration, items[0] as Symbolic];
  };

  const [{ offsets, count, filter }, usual] = follow({ content: 'ids' });
  const pooled = as('pooled', usual);
  const { table, ids, weights, padding } = pooled.rows;
  must(offsets && isSame(plus(count, constant(1)), outer.length(offsets)));
  must(padding === undefined || filter?.ids === outer.tailOf(ids).whole);
  must(
    padding === undefined ||
      (outer.tailOf(ids).skipped === 0 && padding < (scope.info(table).shape?.[0] ?? Infinity)),
  );
  must(/float/.test(scope.info(table).dtype) && /^int(32|64)$/.test(scope.info(ids).dtype));
  must(!weights || scope.info(weights).dtype === scope.info(table).dtype);
  // An ordinary bag is pooled. So must the last one be, and an empty one may give zeros instead.
  for (const endsAt of [undefined, outer.length(ids)]) {
    for (const content of ['ids', 'padding', 'nothing'] as const) {
      const [iteration, result] = follow({ content, endsAt });
      const isEmpty = content === 'nothing' || (content === 'padding' && padding !== undefined);
      must(
        iteration.offsets === offsets &&
          JSON.stringify(iteration.filter) === JSON.stringify(filter),
      );
      must(
        JSON.stringify(result) === JSON.stringify(pooled) ||
          (isEmpty && isZeros(outer, result, pooled)),
      );
    }
  }

  const [join, ...others] = scope.readers(used[0] as string);
  if (!isCarried) {
    must(!pooled.keepsAxis);
    return { pooled, offsets, last: loop, output: used[0] as string };
  }
  must(join?.type === 'ConcatFromSequence' && others.length === 0 && join.outputs.length === 1);
  must(
    numberOf(join, 'axis', 1) === 0 && numberOf(join, 'new_axis', 0) === Number(!pooled.keepsAxis),
  );
  return { pooled, offsets, last: join, output: join.outputs[0] as string };
}

export function addAsBags(scope: Scope, loop: NodeProto): boolean {
  let bags: Bags;
  try {
    bags = recognise(scope, loop);
  } catch (error) {
    if (error === mismatch) return false;
    throw error;
  }
  const { rows, reduce } = bags.pooled;
  const inputs = [rows.table, rows.ids, bags.offsets, rows.weights ?? ''].map((name) =>
    scope.tensor(name),
  );
  const options = {
    reduce,
    includeLastOffset: true,
    paddingIndex: rows.padding,
    bounds: 'fromEnd',
  };
  scope.asBridge(() => scope.graph.op('embeddingBag', inputs, scope.define(bags.output), options));
  scope.done.add(bags.last);
  return true;
}
