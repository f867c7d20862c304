// Node, Deno and Bun. This is built as CommonJS in dist/node, so that `import` and `require`
// share one instance, and so that it loads under Jest's default configuration. A bundler that does
// not set the `module` condition takes this build too. In its bundle the package's other files are
// missing, and `__dirname` may be undefined.
import { compileBytes, compileFetched } from '../compile.js';
import { compileEmbedded } from '../embedded.js';
import { initError } from '../failure.js';
import type { Host, PoolWorker } from '../host.js';
import { builtin } from './node-builtin.js';

const WORKER_SCRIPT = 'strew-worker.js';

const hasFolder = (): boolean => typeof __dirname === 'string';
const ownPath = (file: string): string => builtin('node:path').join(__dirname, file);
const isBundled = (): boolean =>
  !hasFolder() || !builtin('node:fs').existsSync(ownPath(WORKER_SCRIPT));

async function compileFile(file: string | URL): Promise<WebAssembly.Module> {
  let bytes: Uint8Array<ArrayBuffer>;
  try {
    bytes = builtin('node:fs').readFileSync(file);
  } catch (cause) {
    throw initError(
      `could not read ${file}`,
      'Reinstall strew, or pass the path or bytes of strew.wasm as init({ wasm })',
      cause,
    );
  }
  // V8 compiles each function on its first call, so little is done here. Doing that synchronously
  // is faster than handing it to another thread.
  return compileBytes(bytes, String(file), (all) => new WebAssembly.Module(all));
}

async function compileOwnFile(
  file: string,
  whenBundled: () => Promise<WebAssembly.Module>,
): Promise<WebAssembly.Module> {
  try {
    return await compileFile(ownPath(`../${file}`));
  } catch (error) {
    if (isBundled()) return whenBundled();
    throw error;
  }
}

async function refuseThreads(): Promise<never> {
  throw initError(
    'threads need files that the bundler left behind',
    "Mark strew as external; or pass threads: 'auto'",
  );
}

function startWorker(onError: (cause: unknown) => void): PoolWorker {
  const { Worker } = builtin('node:worker_threads');
  // The worker must not inherit the process's flags: some, such as --input-type, would break it.
  const thread = new Worker(ownPath(WORKER_SCRIPT), { execArgv: [] });
  const worker: PoolWorker = {
    onmessage: null,
    postMessage: (message) => thread.postMessage(message),
    terminate: () => thread.terminate(),
    unref: () => thread.unref(),
  };
  thread.on('message', (data) => worker.onmessage?.({ data } as MessageEvent));
  thread.on('error', onError);
  return worker;
}

export const host: Host = {
  compileOwn: () => compileOwnFile('strew.wasm', compileEmbedded),
  compileAt(address) {
    const text = String(address);
    if (/^(https?|data|blob):/.test(text)) return compileFetched(text);
    return compileFile(text.startsWith('file:') && URL.canParse(text) ? new URL(text) : text);
  },
  importWebGpu: () => import('#webgpu'),
  threads: {
    hasWorkers: true,
    cores: () => (hasFolder() ? builtin('node:os').availableParallelism() : 1),
    compileOwn: () => compileOwnFile('strew-threads.wasm', refuseThreads),
    glue: async () => (await import('../threaded-glue.js')).glue,
    startWorker,
  },
};
