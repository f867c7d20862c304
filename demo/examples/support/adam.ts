import { add, div, mul, scope, sqrt, sub, type Tensor } from 'strew';

const [BETA1, BETA2, EPSILON] = [0.9, 0.999, 1e-8];

/** A parameter that Adam (Kingma and Ba, 2015) trains, on whichever device it lies. */
export class AdamParameter {
  private mean: Tensor;
  private meanSquare: Tensor;
  private steps = 0;

  /** Takes ownership of `value`. */
  constructor(
    public value: Tensor,
    private readonly rate: number,
    private readonly weightDecay = 0,
  ) {
    this.mean = mul(value, 0);
    this.meanSquare = mul(value, 0);
  }

  /** Moves against `gradient`. Call it outside a scope, which would free the new state. */
  step(gradient: Tensor): void {
    this.steps++;
    const next = scope(() => {
      const slope = add(gradient, mul(this.value, this.weightDecay));
      const mean = add(mul(this.mean, BETA1), mul(slope, 1 - BETA1));
      const meanSquare = add(mul(this.meanSquare, BETA2), mul(mul(slope, slope), 1 - BETA2));
      const spread = add(sqrt(div(meanSquare, 1 - BETA2 ** this.steps)), EPSILON);
      const change = mul(div(mean, spread), this.rate / (1 - BETA1 ** this.steps));
      return { value: sub(this.value, change), mean, meanSquare };
    });
    this[Symbol.dispose]();
    Object.assign(this, next);
  }

  [Symbol.dispose](): void {
    for (const state of [this.value, this.mean, this.meanSquare]) state.dispose();
  }
}
