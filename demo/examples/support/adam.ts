import * as strew from 'strew';
import { add, div, gather, mul, scatterInPlace, scope, sqrt, type Tensor } from 'strew';
import { Adam } from 'strew/optim';

const [BETA1, BETA2, EPSILON] = [0.9, 0.999, 1e-8];

export type Optimizer = Pick<Adam, 'step' | 'stepRows'> & Disposable;

/** Adam for a parameter on either device. */
export function adamFor(parameter: Tensor, rate: number): Optimizer {
  return parameter.device === 'wasm'
    ? new Adam(parameter, { rate })
    : new ComposedAdam(parameter, rate);
}

/** strew/optim has no WebGPU kernels, so this takes the same steps with ops that have. */
class ComposedAdam implements Optimizer {
  private readonly mean: Tensor;
  private readonly meanSquare: Tensor;
  private steps = 0;

  constructor(
    private readonly parameter: Tensor,
    private readonly rate: number,
  ) {
    this.mean = mul(parameter, 0);
    this.meanSquare = mul(parameter, 0);
  }

  step(gradient: Tensor): void {
    const epsilon = EPSILON * Math.sqrt(1 - BETA2 ** (this.steps + 1));
    scope(() => this.move(strew.arange(this.parameter.shape[0]), gradient, epsilon));
  }

  stepRows(ids: Tensor, rowGradients: Tensor): void {
    scope(() => {
      const totals = strew.segmentReduce(rowGradients, ids, this.parameter.shape[0]);
      this.move(ids, gather(totals, ids), EPSILON);
    });
  }

  /** A repeated id brings the same row each time, so it does not matter which one is kept. */
  private move(ids: Tensor, slope: Tensor, epsilon: number): void {
    this.steps++;
    const blend = (average: Tensor, value: Tensor, beta: number) => {
      const rows = add(mul(gather(average, ids), beta), mul(value, 1 - beta));
      scatterInPlace(average, ids, rows);
      return rows;
    };
    const mean = blend(this.mean, slope, BETA1);
    const spread = add(sqrt(blend(this.meanSquare, mul(slope, slope), BETA2)), epsilon);
    const size = (this.rate * Math.sqrt(1 - BETA2 ** this.steps)) / (1 - BETA1 ** this.steps);
    const moved = add(gather(this.parameter, ids), mul(div(mean, spread), -size));
    scatterInPlace(this.parameter, ids, moved);
  }

  [Symbol.dispose](): void {
    for (const state of [this.mean, this.meanSquare]) state.dispose();
  }
}
