// The gradient rule of every op. A rule takes `dy`, the gradient with respect to the op's result,
// and returns a function for each input that computes the gradient with respect to that input. Only
// the functions for inputs that depend on an argument of `grad` are called.
//
// Rules are written with other ops, so they work on both devices, under `compile`, and within
// another `grad`.
import type { GradientRules } from '../runtime/tape.js';
import { edgeRules } from './edges.js';
import { elementwiseRules } from './elementwise.js';
import { indexingRules } from './indexing.js';
import { layoutRules } from './layout.js';
import { matmulRules } from './matmul.js';
import { orderRules } from './order.js';
import { reductionRules } from './reductions.js';
import { statisticRules } from './statistics.js';
import { tableRules } from './tables.js';

/**
 * The rules that accept a float32 `dy` with float16 inputs, so those inputs need not be converted.
 */
export const denseRules: GradientRules = {
  ...elementwiseRules,
  ...layoutRules,
  ...matmulRules,
  ...reductionRules,
};

export const gradientRules: GradientRules = {
  ...denseRules,
  ...edgeRules,
  ...indexingRules,
  ...orderRules,
  ...statisticRules,
  ...tableRules,
};
