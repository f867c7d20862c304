// Runs range-scenarios.js in workerd, and shares one file between requests as a real worker would.
import { init } from 'strew';
import { openSafetensors } from 'strew/io';
import { checkRows, runScenario, scattered } from './range-scenarios.js';

const FILES = 'http://files.test';

let shared;

const ROUTES = {
  '/scenario': (name) => runScenario(name, FILES),
  async '/open'(id) {
    await init();
    shared = await openSafetensors(`${FILES}/file?id=${id}`, { cacheBytes: 0, timeoutMs: 1500 });
  },
  // workerd drops what is still running once a request has been answered.
  async '/abandon'() {
    for (const first of [0, 1]) checkRows(shared, scattered(8, first));
    await scheduler.wait(50);
  },
  '/gather': (first) => checkRows(shared, scattered(8, Number(first))),
};

export default {
  fetch(request) {
    const { pathname, searchParams } = new URL(request.url);
    return ROUTES[pathname](searchParams.get('with')).then(
      () => new Response('passed'),
      (error) => new Response(error.stack),
    );
  },
};
