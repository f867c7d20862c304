// PyTorch exports nn.EmbeddingBag as a Loop, in several forms. So its body is not matched but run,
// on terms, for each kind of bag. If it pools the bag's rows every time, it is one `embeddingBag`.
import { type NodeProto, numberOf } from '../model.js';
import type { Scope } from '../scope.js';
import { constant, isSame, plus } from './linear.js';
import { Outer } from './outer.js';
import { as, mismatch, must, type Term } from './terms.js';
import { type Bag, Trip } from './trip.js';

interface Bags {
  pooled: Term & { kind: 'pooled' };
  offsets: string;
  /** The node that gives the pooled rows: the loop, or the one that joins its sequence. */
  last: NodeProto;
  output: string;
}

/** Whether `term` is one row of zeros, shaped as `pooled` is. */
function isZeros(outer: Outer, term: Term, { rows, keepsAxis }: Bags['pooled']): boolean {
  const width = outer.scope.info(rows.table).shape?.[1];
  const fits = (shape: unknown): boolean =>
    !!width && `${shape}` === `${keepsAxis ? [1, width] : width}`;
  if (term.kind === 'outer')
    return fits(outer.scope.info(term.name).shape) && outer.isAll(term.name, 0);
  return term.kind === 'constant' && fits(term.shape) && term.values.every((value) => value === 0);
}

function recognise(scope: Scope, loop: NodeProto): Bags {
  const used = loop.outputs.filter((name) => name && scope.readers(name).length > 0);
  must(used.length === 1);
  const slot = loop.outputs.indexOf(used[0] as string);
  const isCarried = slot < loop.inputs.length - 2;
  const outer = new Outer(scope);
  const follow = (bag: Bag): [Trip, Term] => {
    const trip = new Trip(outer, bag);
    const result = trip.run(loop)[slot] as Term;
    const items = isCarried ? as('list', result).items : [result];
    must(items.length === 1);
    return [trip, items[0] as Term];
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
  for (const endsAt of [undefined, outer.length(ids)]) {
    for (const content of ['ids', 'padding', 'nothing'] as const) {
      const [trip, result] = follow({ content, endsAt });
      const isEmpty = content === 'nothing' || (content === 'padding' && padding !== undefined);
      must(trip.offsets === offsets && JSON.stringify(trip.filter) === JSON.stringify(filter));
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
