// The glue expects a web worker, so this thread, which runs nothing else, is dressed as one.
import { parentPort } from 'node:worker_threads';

const globals = {
  self: globalThis,
  name: 'em-pthread',
  location: { href: '' },
  WorkerGlobalScope: Object,
  onmessage: null,
  postMessage: parentPort?.postMessage.bind(parentPort),
};
// Deno and Bun have some of these already; as plain values, they lose their own behaviour.
for (const [name, value] of Object.entries(globals)) {
  Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}

require('#threaded-glue');
parentPort?.on('message', (data) => self.onmessage?.({ data } as MessageEvent));
