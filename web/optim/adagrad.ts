import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { Trainable } from './model.js';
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
export class Adagrad<Model extends object = Tensor> extends Optimizer<AdagradState, Model> {
  /**
   * `model` is a tensor, or nested lists and plain objects of tensors.
   * By default `rate` is 0.01 and `epsilon` 1e-10.
   */
  constructor(model: Trainable<Model>, options?: AdagradOptions) {
    const defaults = { rate: 1e-2, epsilon: 1e-10, weightDecay: 0 };
    super('Adagrad', [ops.adagrad, ops.adagradFloat16], defaults, model, options);
  }
}
