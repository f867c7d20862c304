// The script of each worker thread in Node. Emscripten's glue expects a web worker, so this defines
// the globals of one. That is safe because the thread runs nothing else.
import { parentPort } from 'node:worker_threads';

const globals = {
  self: globalThis,
  name: 'em-pthread',
  location: { href: '' },
  WorkerGlobalScope: Object,
  onmessage: null,
  postMessage: parentPort?.postMessage.bind(parentPort),
};
// Deno and Bun have some of these already, with behaviour of their own. Redefining them as plain
// values switches that off.
for (const [name, value] of Object.entries(globals)) {
  Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
}

require('#threaded-glue');
parentPort?.on('message', (data) => self.onmessage?.({ data } as MessageEvent));
