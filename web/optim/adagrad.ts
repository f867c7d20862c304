import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import { Optimizer, type OptimizerOptions } from './optimizer.js';

/** The state that {@link Adagrad} keeps. These names, shapes and dtypes are a stored format. */
export type AdagradState = {
  /** The sum of the gradient's squares, in the parameter's shape. */
  sumOfSquares: Tensor;
  /** A `float16` parameter's values in `float32`. Other parameters have none. */
  master?: Tensor;
};

/** Options of {@link Adagrad}. */
export interface AdagradOptions extends OptimizerOptions {}

/** Adagrad (Duchi, Hazan and Singer, 2011), as PyTorch has it. */
export class Adagrad extends Optimizer<AdagradState> {
  /** By default `rate` is 0.01 and `epsilon` 1e-10. */
  constructor(parameter: Tensor, options?: AdagradOptions) {
    super(
      'Adagrad',
      [ops.adagrad, ops.adagradFloat16],
      { rate: 1e-2, epsilon: 1e-10 },
      parameter,
      options,
    );
  }
}
