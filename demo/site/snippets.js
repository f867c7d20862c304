// The page shows the code that it runs: whatever lies between `// #region name` and `// #endregion`.
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { filesUnder } from '../../tools/files.js';
import { root } from '../../tools/paths.js';

const REGION = /^( *)\/\/ #region (.+)\n([\s\S]*?)\n *\/\/ #endregion$/gm;

/** @param {string} file */
function snippetsOf(file) {
  const source = readFileSync(file, 'utf8').replaceAll('\r\n', '\n');
  return Array.from(source.matchAll(REGION), ([, indent, name, lines]) => [
    name,
    { file: relative(root, file), code: lines.replace(new RegExp(`^${indent}`, 'gm'), '') },
  ]);
}

/**
 * Supplies the module `demo:snippets`.
 * @param {string[]} folders
 * @returns {import('esbuild').Plugin}
 */
export function snippetsPlugin(folders) {
  return {
    name: 'snippets',
    setup(build) {
      build.onResolve({ filter: /^demo:snippets$/ }, ({ path }) => ({ path, namespace: 'demo' }));
      build.onLoad({ filter: /./, namespace: 'demo' }, () => ({
        contents: JSON.stringify(
          Object.fromEntries(folders.flatMap(filesUnder).flatMap(snippetsOf)),
        ),
        loader: 'json',
      }));
    },
  };
}
