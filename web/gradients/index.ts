// Every op's gradient, composed of other ops, so that both devices and traced graphs inherit it.
import type { GradientRules } from '../runtime/tape.js';
import { edgeRules } from './edges.js';
import { elementwiseRules } from './elementwise.js';
import { indexingRules } from './indexing.js';
import { layoutRules } from './layout.js';
import { matmulRules } from './matmul.js';
import { orderRules } from './order.js';
import { reductionRules } from './reductions.js';
import { tableRules } from './tables.js';

/** These take a float32 `dy` beside float16 inputs. */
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
  ...tableRules,
};
