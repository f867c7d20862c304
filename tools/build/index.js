import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { progress } from '../commands.js';
import { installPackages } from '../dependencies.js';
import { filesUnder } from '../files.js';
import { withLock } from '../lock.js';
import { buildDir, distDir, root } from '../paths.js';
import { emitDeclarations } from './declarations.js';
import { buildWasm, wasmDir } from './wasm.js';

/**
 * A digest that changes when one of the files does.
 * @param {string[]} files
 */
function fingerprint(files) {
  const states = files.map((file) => [file, statSync(file, { throwIfNoEntry: false })?.mtimeMs]);
  return createHash('sha256').update(JSON.stringify(states)).digest('hex');
}

/**
 * Brings dist/ up to date, installing whatever that needs.
 * @param {{ quick?: boolean }} [options] `quick` leaves out threads and declarations.
 */
export async function build({ quick = false } = {}) {
  await installPackages();
  await withLock(join(buildDir, 'build'), async () => {
    const targets = quick ? ['strew'] : ['strew', 'strew-threads'];
    await buildWasm(!quick);

    const inputs = fingerprint([
      ...targets.map((target) => join(wasmDir, `${target}.cjs`)),
      ...['web', 'tools/build'].flatMap((folder) => filesUnder(join(root, folder))),
      ...['package-lock.json', 'tsconfig.json'].map((file) => join(root, file)),
    ]);
    const state = () => inputs + fingerprint(filesUnder(distDir));
    const stamp = join(buildDir, 'bundled');
    if (existsSync(stamp) && readFileSync(stamp, 'utf8') === state()) return;

    progress('bundling');
    rmSync(distDir, { recursive: true, force: true });
    // esbuild may have been installed only just now.
    const { bundle } = await import('./bundle.js');
    await bundle(!quick);
    if (!quick) emitDeclarations();
    writeFileSync(stamp, state());
  });
}
