const workerUrl = new URL(`./worker.js${location.search}`, import.meta.url);

function ask(worker) {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage('run', [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
  });
}

const PLACES = {
  page: async () => (await import('./unbundled.js')).run(),
  worker: () => ask(new Worker(workerUrl, { type: 'module' })),
  async 'service worker'() {
    await navigator.serviceWorker.register(workerUrl, { type: 'module' });
    return ask((await navigator.serviceWorker.ready).active);
  },
};

/** Runs the job in the page or in a worker, without a bundler. */
export const runIn = (place) => PLACES[place]();

export const runInEach = (...places) => Promise.all(places.map(runIn));
