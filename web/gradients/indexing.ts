// Gradients of gathers, scatters and segment ops.
import { sub } from '../ops/arithmetic.js';
import { cast } from '../ops/cast.js';
import { equal } from '../ops/comparisons.js';
import { gather, gatherNd } from '../ops/gather.js';
import { where } from '../ops/where.js';
import { apply } from '../runtime/call.js';
import { type OpSchema, ops } from '../runtime/schema.js';
import type { GradientRule, GradientRules } from '../runtime/tape.js';
import { Cells, type Scheme } from './cells.js';
import { scatterGradients } from './reducing-scatter.js';
import { adjointRules, gradMul, sumTo } from './tools.js';

/** For a scatter into a tensor, which `gatherer` is the inverse of. */
function scatterRule(scatterer: OpSchema, gatherer: OpSchema, scheme: Scheme): GradientRule {
  return ({ dy, y, inputs: [x, indices, updates], attrs }) => {
    const { reduce = 'replace', includeSelf = true, axis, bounds } = attrs;
    const [dx, dUpdates] = scatterGradients({
      self: includeSelf && reduce !== 'replace' ? x : undefined,
      updates,
      y,
      dy,
      reduce,
      cells: () => new Cells(y.dims, indices, scheme, attrs),
      pick: (table) => apply(gatherer, [table, indices], { axis, bounds }),
    });
    return [
      () => dx((table, values) => apply(scatterer, [table, indices, values], { axis, bounds })),
      undefined,
      dUpdates,
    ];
  };
}

export const indexingRules: GradientRules = {
  ...adjointRules(ops.gather, ops.gatherGrad),
  ...adjointRules(ops.gatherNd, ops.gatherNdGrad),
  ...adjointRules(ops.gatherElements, ops.gatherElementsGrad),
  scatterNd: ({ dy, inputs: [indices, updates], attrs: { bounds } }) => [
    undefined,
    () => sumTo(gatherNd(dy, indices, { bounds }), updates.dims),
  ],
  scatter: scatterRule(ops.scatter, ops.gather, 'axis'),
  scatterNdUpdate: scatterRule(ops.scatterNdUpdate, ops.gatherNd, 'coordinates'),
  scatterElements: scatterRule(ops.scatterElements, ops.gatherElements, 'elements'),
  segmentReduce: ({ dy, y, inputs: [updates, ids], attrs: { bounds, reduce = 'sum', dtype } }) => {
    const [, dValues] = scatterGradients({
      self: undefined,
      // An extreme is looked for among them, so they are rounded as it was.
      updates: dtype && reduce !== 'sum' ? cast(cast(updates, dtype), y.dtype) : updates,
      y,
      dy,
      reduce,
      cells: () => new Cells(y.dims, ids, 'axis', { bounds }),
      pick: (table) => gather(table, ids, { bounds }),
    });
    return [dValues];
  },
  segmentSoftmax: ({ dy, y, inputs: [values, ids], attrs: { bounds, count = 0 } }) => [
    () => {
      const cells = new Cells([count, ...y.dims.slice(ids.dims.length)], ids, 'axis', { bounds });
      const shares = y.dtype === 'float16' ? cast(y, 'float32') : y;
      // What follows a share of 0, such as its logarithm, may well have no finite slope.
      const slope = where(equal(y, 0), 0, dy);
      const average = cells.meet(gradMul(slope, shares), 'sum');
      return sumTo(gradMul(sub(slope, average), shares), values.dims);
    },
  ],
};
