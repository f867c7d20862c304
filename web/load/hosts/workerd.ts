// Cloudflare's workerd compiles wasm only when it loads a worker, and has no threads.
import module from '#compiled-wasm';
import { initError } from '../failure.js';
import type { Host } from '../host.js';

export const host: Host = {
  compileOwn: async () => module,
  async compileAt(address) {
    throw initError(`workerd cannot compile ${address} at run time`, 'Leave out the wasm option');
  },
  importWebGpu: () => import('#webgpu'),
};
