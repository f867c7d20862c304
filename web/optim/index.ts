// The public surface of `strew/optim`.
export { Adagrad, type AdagradOptions, type AdagradState } from './adagrad.js';
export { Adam, type AdamOptions, type AdamState } from './adam.js';
export type { Optimizer } from './optimizer.js';
