// Browsers, and most bundlers. Vite and webpack find files by the exact form
// `new URL('./name', import.meta.url)`, so these are spelled out.
import { compileFetched } from '../compile.js';
import { compileEmbedded } from '../embedded.js';
import type { Host } from '../host.js';

/** Before release 8, Vite's dev server copies the JavaScript here and leaves all else behind. */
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

export const host: Host = {
  async compileOwn() {
    try {
      return await compileFetched(located(new URL('./strew.wasm', import.meta.url)));
    } catch (error) {
      return compileEmbedded().catch(() => Promise.reject(error));
    }
  },
  compileAt: compileFetched,
  threads: {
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
