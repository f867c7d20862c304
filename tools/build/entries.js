/** The package's entry points: each one's name in dist/, and its path in web/ without extension. */
export const entries = [
  { name: 'index', path: 'index' },
  ...['io', 'onnx', 'optim', 'search', 'tflite'].map((name) => ({ name, path: `${name}/index` })),
  { name: 'webgpu', path: 'webgpu-bundle' },
];
