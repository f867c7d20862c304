// Runs the job where `?in=` says, without a bundler.
const workerUrl = `./worker.js${location.search}`;

function ask(worker) {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage('run', [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
  });
}

const places = {
  page: async () => (await import('./unbundled.js')).run(),
  worker: () => ask(new Worker(workerUrl, { type: 'module' })),
  async 'service worker'() {
    await navigator.serviceWorker.register(workerUrl, { type: 'module' });
    return ask((await navigator.serviceWorker.ready).active);
  },
};

const query = new URLSearchParams(location.search);
const globalsBefore = new Set(Reflect.ownKeys(globalThis));
const result = await places[query.get('in') ?? 'page']();
globalThis.newGlobals = Reflect.ownKeys(globalThis).filter((key) => !globalsBefore.has(key));
globalThis.result = result;
