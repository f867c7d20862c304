// Serves as both a module worker and a service worker.
import { run } from './unbundled.js';

addEventListener('message', (event) => {
  const replied = run().then((result) => event.ports[0].postMessage(result));
  event.waitUntil?.(replied);
});
