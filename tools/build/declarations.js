import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { capture } from '../commands.js';
import { packageBin } from '../dependencies.js';
import { buildDir, distDir } from '../paths.js';
import { entries } from './entries.js';

/**
 * The declaration files that the entry points in `folder` lead to.
 * @param {string} folder
 */
function reachable(folder) {
  const found = new Set(entries.map(({ path }) => join(folder, `${path}.d.ts`)));
  for (const file of found) {
    for (const [, path] of readFileSync(file, 'utf8').matchAll(/['"](\.\.?\/[^'"]+)\.js['"]/g)) {
      const target = join(dirname(file), `${path}.d.ts`);
      if (existsSync(target)) found.add(target);
    }
  }
  return found;
}

/** Writes one set of declarations as CommonJS, which the ES module entries re-export. */
export function emitDeclarations() {
  const emitted = join(buildDir, 'declarations');
  const types = join(distDir, 'types');
  rmSync(emitted, { recursive: true, force: true });
  capture(packageBin('tsc'), ['--project', 'web', '--outDir', emitted]);
  for (const file of reachable(emitted)) cpSync(file, join(types, relative(emitted, file)));
  // Users' own settings may not include Symbol.dispose.
  const index = join(types, 'index.d.ts');
  writeFileSync(index, `/// <reference lib="esnext.disposable" />\n${readFileSync(index, 'utf8')}`);
  writeFileSync(join(types, 'package.json'), '{ "type": "commonjs" }\n');
  for (const { name, path } of entries) {
    writeFileSync(join(distDir, `${name}.d.ts`), `export * from './types/${path}.js';\n`);
  }
}
