// A worker's entry: serves one Entrant to remote.js.
import { Entrant } from './entrant.js';

const entrant = new Entrant();
const port = globalThis.process ? (await import('node:worker_threads')).parentPort : self;

port.addEventListener('message', async ({ data: { method, args } }) => {
  try {
    port.postMessage({ value: await entrant[method](...args) });
  } catch (error) {
    port.postMessage({ error: String(error?.message ?? error) });
  }
});
