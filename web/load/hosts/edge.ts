// Cloudflare's workerd and Next.js's edge runtime. They compile wasm only when they load a program,
// and have no threads.
import module from '#compiled-wasm';
import { initError } from '../failure.js';
import type { Host } from '../host.js';

export const host: Host = {
  compileOwn: async () => module,
  async compileAt(address) {
    throw initError(`an edge runtime cannot compile ${address}`, 'Leave out the wasm option');
  },
  importWebGpu: () => import('#webgpu'),
};
