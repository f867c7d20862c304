import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { distDir } from '../../tools/paths.js';

const STATIC_IMPORT = /(?:\bfrom ?|\bimport ?|^(?:var \w+ = )?require\()['"](\.\/[^'"]+\.js)['"]/gm;
const WGSL = /@compute|@binding|bitcast<|vec4[fu<]/;

/** The text of an entry point in dist/, and of every file that loads along with it. */
function downloadOf(entry) {
  const files = new Set([join(distDir, entry)]);
  let text = '';
  for (const file of files) {
    const source = readFileSync(file, 'utf8');
    for (const [, path] of source.matchAll(STATIC_IMPORT)) files.add(join(dirname(file), path));
    text += source;
  }
  return text;
}

test.each([
  ...['core', 'io', 'onnx', 'optim', 'search', 'tflite'].map((name) => `${name}.js`),
  ...['node/index.js', 'node/optim.js', 'workerd/index.js'],
])('%s brings the core, but no shaders and no GPU driver', (entry) => {
  const text = downloadOf(entry);
  expect(text.includes('Tensor: it has no public constructor')).toBe(true);
  expect(text.match(WGSL)?.[0]).toBeUndefined();
  expect(text.match(/createComputePipeline|transferByte/)?.[0]).toBeUndefined();
});

test.each(['webgpu.js', 'index.js', 'node/webgpu.js'])('%s brings the shaders', (entry) => {
  expect(WGSL.test(downloadOf(entry))).toBe(true);
});
