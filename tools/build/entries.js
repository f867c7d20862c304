import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../paths.js';

/** The package's entry points: each one's name in dist/, and its path in web/ without extension. */
export const entries = Object.entries({
  index: 'index',
  io: 'io/index',
  onnx: 'onnx/index',
  optim: 'optim/index',
  tflite: 'tflite/index',
})
  .map(([name, path]) => ({ name, path }))
  .filter(({ path }) => existsSync(join(root, 'web', `${path}.ts`)));
