// Node, Deno and Bun. This is built as CommonJS in dist/node, so that `import` and `require`
// share one instance, and so that it loads under Jest's default configuration.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileBytes, compileFetched } from '../compile.js';
import { initError } from '../failure.js';
import type { Host, PoolWorker } from '../host.js';

async function compileFile(file: string | URL): Promise<WebAssembly.Module> {
  let bytes: Uint8Array<ArrayBuffer>;
  try {
    bytes = readFileSync(file);
  } catch (cause) {
    throw initError(
      `could not read ${file}`,
      'Reinstall strew, or pass the path or bytes of strew.wasm as init({ wasm })',
      cause,
    );
  }
  // Functions compile on first call, so there is less to do here than a trip to the pool costs.
  return compileBytes(bytes, String(file), (all) => new WebAssembly.Module(all));
}

function startWorker(onError: (cause: unknown) => void): PoolWorker {
  const { Worker } = require('node:worker_threads') as typeof import('node:worker_threads');
  // The parent's flags may be meant for its entry point alone, as --input-type is.
  const thread = new Worker(join(__dirname, 'strew-worker.js'), { execArgv: [] });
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
  compileOwn: () => compileFile(join(__dirname, '../strew.wasm')),
  compileAt(address) {
    const text = String(address);
    if (/^(https?|data|blob):/.test(text)) return compileFetched(text);
    return compileFile(text.startsWith('file:') && URL.canParse(text) ? new URL(text) : text);
  },
  threads: {
    cores: () => (require('node:os') as typeof import('node:os')).availableParallelism(),
    compileOwn: () => compileFile(join(__dirname, '../strew-threads.wasm')),
    glue: async () => (await import('../threaded-glue.js')).glue,
    startWorker,
  },
};
