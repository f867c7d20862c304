import { build } from 'esbuild';
import { root } from '../../tools/paths.js';

async function bundleOf(names) {
  const { outputFiles } = await build({
    stdin: { contents: `export { ${names} } from './dist/index.js';`, resolveDir: root },
    bundle: true,
    format: 'esm',
    write: false,
  });
  return outputFiles[0].text;
}

test.each([
  ['graphs', 'Graph', 'outputs must name at least one node'],
  ['tracing', 'compile', 'was disposed during its own call'],
  ['placement', 'compile', 'the WebGPU adapter is software'],
])('a bundle of ops alone has no %s', async (_, name, words) => {
  const ops = 'init, tensor, scope, gather, scatterInPlace, embeddingBag, sum';
  expect((await bundleOf(`${ops}, ${name}`)).includes(words)).toBe(true);
  expect((await bundleOf(ops)).includes(words)).toBe(false);
});
