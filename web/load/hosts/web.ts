// Browsers, and most bundlers. Vite and webpack find files by the exact form
// `new URL('./name', import.meta.url)`, so these are spelled out.
import { messageOf } from '../../errors.js';
import { compileFetched } from '../compile.js';
import { compileEmbedded } from '../embedded.js';
import type { Host } from '../host.js';

/**
 * Before release 8, Vite's dev server copies a package's JavaScript into this folder, but not its
 * other files. `located` points an address in the copy back at the package itself.
 */
const VITE_COPY = /\/\.vite\/deps\/(?=[^/]*$)/;

const located = ({ href }: URL) => href.replace(VITE_COPY, '/strew/dist/');

const threadedWasm = () => new URL('./strew-threads.wasm', import.meta.url);

function newWorker(): Worker {
  const wasm = threadedWasm();
  return VITE_COPY.test(wasm.href)
    ? new Worker(located(wasm).replace(/[^/]*$/, 'strew-worker.js'), {
        type: 'module',
        name: 'em-pthread',
      })
    : new Worker(new URL('./strew-worker.js', import.meta.url), {
        type: 'module',
        name: 'em-pthread',
      });
}

/** The address of WebGPU's file, once an import of it has failed. */
let failedAddress: string | undefined;
let retries = 0;

/**
 * A browser may remember that an import failed, and refuse that address for as long as the page
 * lives. A retry therefore adds a query to it. A bundler may have renamed the file, so the address
 * is taken from the browser's error. A host whose error has no address just imports the file again.
 */
async function importWebGpu(): Promise<unknown> {
  if (failedAddress !== undefined) {
    const address = new URL(failedAddress);
    address.searchParams.set('retry', String(++retries));
    return import(/* webpackIgnore: true */ /* @vite-ignore */ address.href);
  }
  try {
    return await import('#webgpu');
  } catch (error) {
    failedAddress = /dynamically imported module: (\w+:\/\/\S+)$/.exec(messageOf(error))?.[1];
    throw error;
  }
}

// In a service worker, webpack loads a chunk with importScripts, which can fetch a new file only
// while the worker is being installed. So there, WebGPU's code is asked for at once.
if ('ServiceWorkerGlobalScope' in globalThis) importWebGpu().catch(() => {});

export const host: Host = {
  async compileOwn() {
    try {
      return await compileFetched(located(new URL('./strew.wasm', import.meta.url)));
    } catch (error) {
      return compileEmbedded().catch(() => Promise.reject(error));
    }
  },
  compileAt: compileFetched,
  importWebGpu,
  threads: {
    hasWorkers: typeof Worker === 'function',
    cores: () => globalThis.navigator?.hardwareConcurrency || 1,
    compileOwn: async () => compileFetched(located(threadedWasm())),
    glue: async () => (await import('../threaded-glue.js')).glue,
    startWorker(onError) {
      const worker = newWorker();
      worker.addEventListener('error', (event) => {
        onError(new Error(event.message || 'the worker did not load'));
      });
      return worker;
    },
  },
};
