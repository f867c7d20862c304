import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../paths.js';

const COMPILED_IN = `The .wasm files and their glue hold code from:
- Highway (https://github.com/google/highway), copyright Google LLC, under Apache-2.0
- Emscripten (https://emscripten.org), copyright the Emscripten authors, under the MIT licence
- musl (https://musl.libc.org), copyright Rich Felker and others, under the MIT licence
- LLVM's libc++ and libc++abi (https://llvm.org), under Apache-2.0 with LLVM exceptions
`;

/**
 * The licences of the npm packages that a bundle took code from.
 * @param {string[]} inputs The bundle's source files, relative to the root.
 */
export function licenceNotices(inputs) {
  const folders = inputs.flatMap((path) => path.match(/.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  const notices = [...new Set(folders)].sort().map((relative) => {
    const folder = join(root, relative);
    const { name, version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    if (!licence) throw new Error(`${name} is bundled, but has no licence file`);
    return `${name} ${version}\n\n${readFileSync(join(folder, licence), 'utf8')}`;
  });
  return [COMPILED_IN, ...notices].join(`\n${'-'.repeat(80)}\n`);
}
