import { relative, resolve } from 'node:path';
import { buildDir, root } from './paths.js';

/**
 * Compiles a TypeScript program for Node, and returns the path of the result. Packages, strew among
 * them, stay imports. `demo/start.ts` becomes `build/demo/start.js`.
 * @param {string} source A path from the project's root.
 */
export async function bundleScript(source) {
  const esbuild = await import('esbuild');
  const entry = resolve(root, source);
  const outfile = resolve(buildDir, relative(root, entry).replace(/\.ts$/, '.js'));
  await esbuild.build({
    entryPoints: [entry],
    outfile,
    bundle: true,
    packages: 'external',
    external: ['strew'],
    platform: 'node',
    format: 'esm',
    target: 'node20',
    logLevel: 'warning',
  });
  return outfile;
}
