// The package imports itself by name only from within its own scope, which tests/bench is outside.
export * as strew from 'strew';
export * as optim from 'strew/optim';

export const importOnnx = () => import('strew/onnx');
export const importTflite = () => import('strew/tflite');
