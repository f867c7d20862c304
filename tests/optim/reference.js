// PyTorch's rules, written out over plain arrays of doubles.

const RULES = {
  Adam(
    { rate = 1e-3, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8 },
    cell,
    gradient,
    step,
    isSparse,
  ) {
    cell.mean = beta1 * (cell.mean ?? 0) + (1 - beta1) * gradient;
    cell.square = beta2 * (cell.square ?? 0) + (1 - beta2) * gradient ** 2;
    const [first, second] = [1 - beta1 ** step, Math.sqrt(1 - beta2 ** step)];
    const root = Math.sqrt(cell.square);
    return (
      (rate * cell.mean) / first / (isSparse ? (root + epsilon) / second : root / second + epsilon)
    );
  },
  Adagrad({ rate = 1e-2, epsilon = 1e-10 }, cell, gradient) {
    cell.square = (cell.square ?? 0) + gradient ** 2;
    return (rate * gradient) / (Math.sqrt(cell.square) + epsilon);
  },
};

/** The parameter and the gradient that the rule starts from. AdamW leaves the gradient alone. */
const DECAYS = {
  Adam: ({ rate = 1e-3, weightDecay = 0 }, value, gradient) => [
    value * (1 - rate * weightDecay),
    gradient,
  ],
  Adagrad: ({ weightDecay = 0 }, value, gradient) => [value, gradient + weightDecay * value],
};

/** The values of `start` after `steps`, each `{ gradient, ids? }`. `store` rounds a parameter. */
export function train(name, options, start, width, steps, store) {
  const values = [...start];
  const cells = values.map(() => ({}));
  steps.forEach(({ gradient, ids }, step) => {
    const totals = new Map();
    gradient.forEach((value, i) => {
      const at = ids ? ids[Math.floor(i / width)] * width + (i % width) : i;
      totals.set(at, (totals.get(at) ?? 0) + value);
    });
    for (const [at, total] of totals) {
      const [value, gradient] = DECAYS[name](options, values[at], total);
      values[at] = store(
        value - RULES[name](options, cells[at], gradient, step + 1, ids !== undefined),
      );
    }
  });
  return values;
}
