import { ops } from '../runtime/schema.js';
import type { Tensor } from '../tensor.js';
import type { Trainable } from './model.js';
import { Optimizer, type OptimizerOptions } from './optimizer.js';

/** The state that {@link Adam} keeps. These names, shapes and dtypes are a stored format. */
export type AdamState = {
  /** The moving average of the gradient, in the parameter's shape. */
  mean: Tensor;
  /** The moving average of the gradient's square, in the parameter's shape. */
  meanSquare: Tensor;
  /** The number of steps taken, as an int32 of rank 0. */
  step: Tensor;
  /** A `float16` parameter's values in `float32`. Other parameters have none. */
  master?: Tensor;
};

/** Options of {@link Adam}. */
export interface AdamOptions extends OptimizerOptions {
  /** How much of the gradient's moving average each step keeps. The default is 0.9. */
  beta1?: number | undefined;
  /** The same for the moving average of the gradient's square. The default is 0.999. */
  beta2?: number | undefined;
}

/**
 * Adam (Kingma and Ba, 2015), as PyTorch's `Adam` and, for `stepRows`, its `SparseAdam`. The option
 * `weightDecay` is that of `AdamW`.
 */
export class Adam<Model extends object = Tensor> extends Optimizer<AdamState, Model> {
  /**
   * `model` is a tensor, or nested lists and plain objects of tensors.
   * By default `rate` is 0.001 and `epsilon` 1e-8.
   */
  constructor(model: Trainable<Model>, options?: AdamOptions) {
    const defaults = { rate: 1e-3, beta1: 0.9, beta2: 0.999, epsilon: 1e-8, weightDecay: 0 };
    super('Adam', [ops.adam, ops.adamFloat16], defaults, model, options);
  }
}
