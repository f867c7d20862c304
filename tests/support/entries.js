// The package imports itself by name only from within its own scope, which tests/bench is outside.
export * as strew from 'strew';

export const importOnnx = () => import('strew/onnx');
export const importOptim = () => import('strew/optim');
