import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root } from '../../../tools/paths.js';
import { startProcess } from '../../support/processes.js';
import { hostTool } from './slow.js';

/**
 * Bundles `entry`, a path in `project`, and runs it in workerd. All that it fetches goes to the
 * loopback server at `filesUrl`. `date` replaces the compatibility date. Resolves to
 * `{ url, pid, stop }`.
 */
export async function startWorkerd(project, entry, filesUrl, date) {
  const config = readFileSync(join(root, 'tests/hosts/support/workerd.capnp'), 'utf8');
  project.write('workerd.capnp', date ? config.replace(/\d{4}-\d\d-\d\d/, date) : config);
  // As Wrangler does: its export conditions, with the .wasm left as a module of its own.
  await build({
    absWorkingDir: project.folder,
    entryPoints: [entry],
    outfile: 'out/index.js',
    bundle: true,
    format: 'esm',
    target: 'es2024',
    conditions: ['workerd', 'worker', 'browser'],
    plugins: [
      {
        name: 'wasm',
        setup: ({ onResolve }) =>
          onResolve({ filter: /\.wasm$/ }, ({ path }) => ({ path, external: true })),
      },
    ],
  });
  const files = `--external-addr=files=${new URL(filesUrl).host}`;
  const { ready, pid, stop } = startProcess(
    hostTool('.bin/workerd'),
    ['serve', 'workerd.capnp', '--control-fd=1', files],
    { cwd: project.folder, pattern: /"port":(\d+)\}/ },
  );
  return { url: `http://127.0.0.1:${(await ready)[1]}`, pid, stop };
}

/** The memory that Cloudflare allows an isolate. */
export const ISOLATE_BYTES = 128e6;

/** All that the process has allocated and holds, workerd's own share included. Only Linux tells. */
export function allocatedBytes(pid) {
  return 1024 * Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/RssAnon:\s*(\d+)/)[1]);
}
