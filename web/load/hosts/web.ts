// Browsers, and every bundler. Vite and webpack find files by the exact form
// `new URL('./name', import.meta.url)`, so these are spelled out.
import { compileBytes, compileFetched } from '../compile.js';
import type { Host } from '../host.js';

/** The module from inside the JavaScript, which survives bundlers that leave the .wasm behind. */
async function compileEmbedded(): Promise<WebAssembly.Module> {
  const { default: base64 } = await import('#embedded-wasm');
  const gzipped = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream('gzip'));
  return compileBytes(new Uint8Array(await new Response(stream).arrayBuffer()), 'strew.wasm');
}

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
