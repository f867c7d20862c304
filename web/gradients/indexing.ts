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
import { adjointRules, gradMul, keptIds, sumTo } from './tools.js';

/**
 * The rule of a scatter that updates a tensor. `gatherer` is the gather that reads the same places.
 */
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
  segmentReduce: ({ dy, y, inputs: [updates, allIds, mask], attrs }) => {
    const { reduce = 'sum', dtype } = attrs;
    const { ids, bounds } = keptIds(allIds, mask, attrs);
    const [, dValues] = scatterGradients({
      self: undefined,
      // A minimum or maximum is found by comparing the updates with the result, so they must be
      // rounded to `dtype` as the result was.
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
      const probabilities = y.dtype === 'float16' ? cast(y, 'float32') : y;
      // A masked entry has a probability of 0, and a later op such as `log` may give it an infinite
      // gradient. That must not spread to the rest of its segment.
      const slope = where(equal(y, 0), 0, dy);
      const average = cells.reduceInCells(gradMul(slope, probabilities), 'sum');
      return sumTo(gradMul(sub(slope, average), probabilities), values.dims);
    },
  ],
};
