import type { MainModule } from '#glue';
import { StrewError } from '../errors.js';
import { initError, USE_AUTO } from './failure.js';
import type { PoolWorker, ThreadHost } from './host.js';
import { instantiate } from './instantiate.js';
import { createSharedMemory } from './shared-memory.js';

const WORKER_START_MS = 20_000;

/** Instantiates the threaded module with `threads - 1` workers loaded and waiting. */
export async function instantiateThreaded(
  host: ThreadHost | undefined,
  threads: number,
  compiled?: WebAssembly.Module,
): Promise<MainModule> {
  if (!host || (threads > 1 && !host.hasWorkers)) {
    throw initError('threads cannot be started in a service worker or an edge runtime', USE_AUTO);
  }
  const wasmMemory = createSharedMemory();
  const workers: PoolWorker[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    const [glue, module] = await Promise.all([host.glue(), compiled ?? host.compileOwn()]);
    const bindings = await new Promise<MainModule>((resolve, reject) => {
      timer = setTimeout(reject, WORKER_START_MS, new Error('timed out'));
      const startWorker = () => {
        try {
          const worker = host.startWorker(reject);
          workers.push(worker);
          return worker;
        } catch (cause) {
          // Seen through the glue, this would look like a fault in the module.
          reject(cause);
          throw cause;
        }
      };
      const settings = { wasmMemory, workerCount: threads - 1, startWorker };
      instantiate(glue, module, settings).then(resolve, reject);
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
