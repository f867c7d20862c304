// Gradients of gathers, scatters and segment ops.

import { mul, sub } from '../ops/arithmetic.js';
import { gather, gatherNd } from '../ops/gather.js';
import { scatter } from '../ops/scatter.js';
import { apply } from '../runtime/call.js';
import { type OpSchema, ops } from '../runtime/schema.js';
import type { GradientRule, GradientRules } from '../runtime/tape.js';
import { scatterGradients } from './reducing-scatter.js';
import { adjointRules, fullLike } from './tools.js';

/** For a scatter into a tensor, which `gatherer` is the inverse of. */
function scatterRule(scatterer: OpSchema, gatherer: OpSchema): GradientRule {
  return ({ dy, y, inputs: [x, indices, updates], attrs }) => {
    const { reduce = 'replace', includeSelf = true, ...rest } = attrs;
    const { deterministic: _, ...addressing } = rest;
    const [dx, dUpdates] = scatterGradients({
      x,
      updates,
      y,
      dy,
      reduce,
      includeSelf,
      pick: (table) => apply(gatherer, [table, indices], addressing),
      put: (table, values, how) =>
        apply(scatterer, [table, indices, values], { ...rest, reduce: how }),
    });
    return [dx, undefined, dUpdates];
  };
}

export const indexingRules: GradientRules = {
  ...adjointRules(ops.gather, ops.gatherGrad),
  ...adjointRules(ops.gatherNd, ops.gatherNdGrad),
  gatherElements: ({ dy, inputs: [x, indices], attrs }) => [
    () => apply(ops.scatterElements, [fullLike(x, 0), indices, dy], { ...attrs, reduce: 'sum' }),
  ],
  scatterNd: ({ dy, inputs: [indices], attrs: { bounds } }) => [
    undefined,
    () => gatherNd(dy, indices, { bounds }),
  ],
  scatter: scatterRule(ops.scatter, ops.gather),
  scatterNdUpdate: scatterRule(ops.scatterNdUpdate, ops.gatherNd),
  scatterElements: scatterRule(ops.scatterElements, ops.gatherElements),
  segmentReduce: ({ dy, y, inputs: [updates, ids], attrs }) => {
    const { bounds, deterministic, reduce = 'sum' } = attrs;
    const [, dValues] = scatterGradients({
      x: undefined,
      updates,
      y,
      dy,
      reduce,
      includeSelf: false,
      pick: (table) => gather(table, ids, { bounds }),
      put: (table, values, how) =>
        scatter(table, ids, values, { bounds, deterministic, reduce: how }),
    });
    return [dValues];
  },
  segmentSoftmax: ({ dy, y, inputs: [, ids], attrs }) => [
    () => {
      const totals = apply(ops.segmentReduce, [mul(dy, y), ids], attrs);
      return mul(y, sub(dy, gather(totals, ids, { bounds: attrs.bounds })));
    },
  ],
};
