// The layers of docs/architecture.md. Imports of types count too.
import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { filesUnder } from '../../tools/files.js';
import { root } from '../../tools/paths.js';

/** For each file under `folder`, by its path from the root, the paths that `resolve` finds in it. */
function importsUnder(folder, pattern, resolve) {
  return new Map(
    filesUnder(join(root, folder)).map((file) => {
      const path = relative(root, file);
      const found = [...readFileSync(file, 'utf8').matchAll(pattern)];
      return [path, found.map(([, name]) => resolve(path, name))];
    }),
  );
}

const web = importsUnder('web', /from '(\.[^']*)\.js'/g, (from, name) =>
  join(dirname(from), `${name}.ts`),
);

function reachedFrom(start) {
  const reached = new Set(web.get(start));
  for (const file of reached) for (const next of web.get(file) ?? []) reached.add(next);
  return [...reached];
}

function reachedFromFolder(folder) {
  const files = [...web.keys()].filter((file) => file.startsWith(`web/${folder}/`));
  expect(files.length).toBeGreaterThan(0);
  return files.flatMap(reachedFrom);
}

test('C++ includes only its own layer and those below', () => {
  const layers = [
    'core',
    'kernels',
    'dense',
    'indexing',
    'search',
    'regions',
    'ops',
    'graph',
    'bridges',
  ];
  const layerOf = (path) => layers.indexOf(path.split('/')[1]);
  const includes = importsUnder('src', /#include "(\w+\/[^"]+)"/g, (_, name) => `src/${name}`);
  expect([...includes.keys()].filter((file) => layerOf(file) < 0)).toEqual([]);
  const upwards = [...includes].flatMap(([file, headers]) =>
    headers.filter((header) => layerOf(header) > layerOf(file)).map((header) => [file, header]),
  );
  expect(upwards).toEqual([]);
});

test('no TypeScript file leads back to itself', () => {
  expect(reachedFrom('web/index.ts')).toContain('web/runtime/wasm.ts');
  expect([...web.keys()].filter((file) => reachedFrom(file).includes(file))).toEqual([]);
});

test.each(['runtime', 'ops', 'gradients'])('web/%s reaches neither graphs nor WebGPU', (folder) => {
  expect(reachedFromFolder(folder).filter((file) => /^web\/(graph|webgpu)\//.test(file))).toEqual(
    [],
  );
});

test.each(['webgpu', 'io', 'optim', 'search'])('web/%s does not reach graphs', (folder) => {
  expect(reachedFromFolder(folder).filter((file) => file.startsWith('web/graph/'))).toEqual([]);
});
