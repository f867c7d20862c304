// Writes the demo as static files: index.html, the package, the manual, and all else side by side
// in assets/.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as esbuild from 'esbuild';
import { licenceNotices } from '../../tools/build/notices.js';
import { capture } from '../../tools/commands.js';
import { distDir, root } from '../../tools/paths.js';
import { BENCHMARK_LISTINGS, benchmarkPlugin } from './benchmark.js';
import { dataFiles } from './data.js';
import { manualFiles } from './manual.js';
import { modelFiles } from './models.js';
import { snippetsPlugin } from './snippets.js';

export const siteDir = join(root, 'demo/dist');

const pageDir = join(root, 'demo/page');
const PARTS_WITH_WORKERS = ['density', 'training', 'graph', 'race'];
/** strew looks for these beside its own code, and esbuild does not carry them along. */
const LIBRARY_FILES = ['strew.wasm', 'strew-threads.wasm', 'strew-worker.js'];
const LICENCES = 'THIRD-PARTY-LICENSES.txt';

/** @param {string} outdir */
function bundlePage(outdir) {
  return esbuild.build({
    absWorkingDir: root,
    entryPoints: [
      { in: join(pageDir, 'main.ts'), out: 'main' },
      { in: join(pageDir, 'theme.ts'), out: 'theme' },
      { in: join(pageDir, 'manual.ts'), out: 'manual' },
      { in: join(pageDir, 'styles/index.css'), out: 'style' },
      ...PARTS_WITH_WORKERS.map((part) => ({
        in: join(pageDir, part, 'worker.ts'),
        out: `${part}-worker`,
      })),
    ],
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    target: 'es2022',
    minify: true,
    metafile: true,
    plugins: [snippetsPlugin([pageDir, ...BENCHMARK_LISTINGS]), benchmarkPlugin],
    logLevel: 'warning',
  });
}

/**
 * @param {string} folder
 * @param {Record<string, string | Uint8Array>} files
 */
function writeFiles(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
}

/**
 * Packs the package as it was last built, and gives the tarball's name.
 * @param {string} folder
 */
function packInto(folder) {
  const args = ['pack', '--ignore-scripts', '--pack-destination', folder];
  return capture('npm', args).trim();
}

/**
 * Needs the package to be built.
 * @param {string} folder
 */
export async function buildSite(folder) {
  const assets = join(folder, 'assets');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(assets, { recursive: true });

  const { metafile } = await bundlePage(assets);
  const page = readFileSync(join(pageDir, 'index.html'), 'utf8');
  writeFiles(folder, { 'index.html': page.replace('{{tarball}}', packInto(folder)) });
  copyFileSync(join(pageDir, 'icon.svg'), join(assets, 'icon.svg'));
  for (const name of LIBRARY_FILES) copyFileSync(join(distDir, name), join(assets, name));
  writeFiles(assets, { ...(await dataFiles()), ...modelFiles() });
  writeFiles(join(folder, 'manual'), manualFiles());
  const notices = [
    licenceNotices(Object.keys(metafile.inputs)),
    readFileSync(join(distDir, LICENCES), 'utf8'),
  ];
  writeFileSync(join(folder, LICENCES), notices.join('\n'));
}
