import type { MainModule } from '#glue';
import { StrewError } from '../errors.js';
import { initError } from './failure.js';
import type { PoolWorker, ThreadHost } from './host.js';
import { instantiate } from './instantiate.js';

const WORKER_START_MS = 20_000;

/**
 * Returns `host` if its threads can share memory. Otherwise throws an error that says how to allow
 * that.
 */
export function requireSharedMemory(host: ThreadHost | undefined): ThreadHost {
  // Browsers hide the constructor unless the page is isolated.
  if (host && typeof SharedArrayBuffer === 'function') return host;
  throw initError(
    'threads need shared memory, which this host does not allow',
    "In a browser, serve the page with the headers 'Cross-Origin-Opener-Policy: same-origin' and " +
      "'Cross-Origin-Embedder-Policy: require-corp'; or pass threads: 'auto'",
  );
}

/** Instantiates the threaded module with `threads - 1` workers loaded and waiting. */
export async function instantiateThreaded(
  host: ThreadHost,
  threads: number,
  compiled?: WebAssembly.Module,
): Promise<MainModule> {
  const workers: PoolWorker[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    const [glue, module] = await Promise.all([host.glue(), compiled ?? host.compileOwn()]);
    const bindings = await new Promise<MainModule>((resolve, reject) => {
      timer = setTimeout(reject, WORKER_START_MS, new Error('timed out'));
      const startWorker = () => {
        const worker = host.startWorker(reject);
        workers.push(worker);
        return worker;
      };
      instantiate(glue, module, { workerCount: threads - 1, startWorker }).then(resolve, reject);
    });
    for (const worker of workers) worker.unref?.();
    return bindings;
  } catch (cause) {
    for (const worker of workers) worker.terminate();
    if (cause instanceof StrewError) throw cause;
    throw initError(
      `could not start ${threads} threads`,
      "Serve strew-worker.js from the page's origin with the page's Cross-Origin-Embedder-Policy " +
        "header; or pass threads: 'auto'",
      cause,
    );
  } finally {
    clearTimeout(timer);
  }
}
