// Runs range-scenarios.js in workerd, and shares one file between requests as a real worker would.
import { init } from 'strew';
import { openSafetensors } from 'strew/io';
// The test copies this from the manual.
import { openObject } from './open-object.js';
import { checkRows, scattered } from './range-checks.js';
import { runScenario } from './range-scenarios.js';

const FILES = 'http://files.test';

const openUrl = (id) => openSafetensors(`${FILES}/file?id=${id}`, { cacheBytes: 0 });

let shared;

const ROUTES = {
  '/scenario': (name) => runScenario(name, FILES),
  async '/open'(id) {
    await init();
    shared = await openUrl(id);
  },
  async '/open-object'(key, env) {
    await init();
    shared = await openObject(env.BUCKET, key);
  },
  /** Opens the file on first use, as the manual does. */
  async '/cold'(id) {
    await init();
    shared ??= await openUrl(id);
    await checkRows(shared, scattered(8));
  },
  // workerd drops what is still running once a request has been answered. These are more requests
  // than a file may have in flight.
  async '/abandon'() {
    for (let first = 0; first < 90; first++) checkRows(shared, scattered(6, first));
    await scheduler.wait(50);
  },
  '/row': (id) => checkRows(shared, [Number(id)]),
  '/rows': (first) => checkRows(shared, scattered(8, Number(first))),
};

export default {
  fetch(request, env) {
    const { pathname, searchParams } = new URL(request.url);
    return ROUTES[pathname](searchParams.get('with'), env).then(
      () => new Response('passed'),
      (error) => new Response(error.stack),
    );
  },
};
