const { isNaN: isNotANumber } = Number;

/** Each folds a non-empty list of doubles or of bigints. */
export const REDUCERS = {
  replace: (values) => values.at(-1),
  sum: (values) => values.reduce((a, b) => a + b),
  prod: (values) => values.reduce((a, b) => a * b),
  min: (values) => values.reduce((a, b) => (b < a || isNotANumber(b) ? b : a)),
  max: (values) => values.reduce((a, b) => (b > a || isNotANumber(b) ? b : a)),
  mean: (values) => REDUCERS.sum(values) / values.length,
};
