// `openSafetensors` against range-server.js. Node, Chromium and workerd all run this file.
import { init, memory } from 'strew';
import { openSafetensors } from 'strew/io';
import {
  check,
  checkAllClosed,
  checkRefused,
  checkRequests,
  checkRows,
  checkWaits,
  pause,
  ROW_BYTES,
  ROWS,
  requestsOf,
  scattered,
  WIDTH,
} from './range-checks.js';

const FAULTS = {
  ignoresRange: /ignores Range/,
  sendsItsHomePage: /an HTML page/,
  fails: /answered HTTP 503; it was tried 4 times/,
  losesTheFile: /answered HTTP 404$/,
  asksForAnHour: /HTTP 503; the next try is due in 3600000 ms, which timeoutMs does not allow/,
  hangsUp: /could not read http/,
  breaksOff: /could not read http|cut its reply short/,
  endsEarly: /cut its reply short, at 4 of/,
  sendsMore: /sent more than/,
  sendsAnotherPart: /was asked for bytes \d+-\d+, but sent "bytes 1-/,
  // Chromium refuses such a reply itself.
  compresses: /compressed a range|could not read http/,
  hangs: /nothing came for 500 ms/,
  stalls: /nothing came for 500 ms/,
};

const wordsOf = (name) => name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

/** Only the cases that wait for it have a short timeout, which a busy machine could overrun. */
const faulty = ([behaviour, pattern]) => [
  `a server that ${wordsOf(behaviour)}`,
  async (url, control) => {
    const options = { timeoutMs: /nothing came/.test(pattern.source) ? 500 : undefined };
    const file = await openSafetensors(url, options);
    await control({ behaviour });
    await Promise.all(
      [openSafetensors(url, options), file.gather('table', [0, 900]), file.read('table')].map(
        (call) => checkRefused(call, pattern),
      ),
    );
    await checkAllClosed(control);
    await control({ behaviour: 'sound' });
    await checkRows(file, [0, 900]);
  },
];

const changing = ([mark, edition]) => [
  `a file that changes, told by its ${mark === 'none' ? 'length' : mark}`,
  async (url, control) => {
    await control({ mark });
    const options = { immutable: mark === 'none' };
    const file = await openSafetensors(url, options);
    await checkRows(file, [5]);
    await control({ edition });
    await checkRefused(file.gather('table', [5, 900]), /has changed since it was opened/);
    await checkRefused(file.read('table'), /has changed/);
    await checkRows(file, [5]);
    await checkRows(await openSafetensors(url, options), [5, 900], { edition });
  },
];

const recovering = (fault) => [
  `a server that ${wordsOf(fault)} once is asked again`,
  async (url, control) => {
    await control({ fault, faults: 1 });
    const file = await openSafetensors(url);
    await control({ faults: 1 });
    await checkRequests(3, control, () => checkRows(file, [5, 900]));
  },
];

/** Scenarios for the stand-ins of public hosts. Firefox and WebKit run these too. */
export const HOST_SCENARIOS = {
  async 'Hugging Face: each read follows a new redirect, within maxRequests'(url, control) {
    const file = await openSafetensors(url.replace('/file?', '/hugging-face?'), { cacheBytes: 0 });
    await checkRequests(64, control, () => checkRows(file, scattered(32)));
    await control({ fault: 'fails', faults: 3 });
    await checkRequests(50, control, () => checkRows(file, scattered(32), { maxRequests: 50 }));
    await checkRequests(2, control, () => checkRows(file, scattered(32), { maxRequests: 3 }));
    const error = await file.gather('table', [0], { maxRequests: 1 }).catch((thrown) => thrown);
    check(error.code === 'argument' && /redirects/.test(error.message), 'a refusal', `${error}`);
  },

  async 'Hugging Face: its rate limit is waited out'(url, control) {
    const file = await openSafetensors(url.replace('/file?', '/hugging-face?'));
    await control({ limited: 1 });
    await checkWaits(1000, () => checkRequests(3, control, () => checkRows(file, [5])));
  },

  async 'GitHub Pages: a file is read, and a change to it is noticed'(url, control) {
    const file = await openSafetensors(url.replace('/file?', '/github-pages?'));
    await checkRows(file, [0, 900, ROWS - 1]);
    await control({ edition: 1 });
    await checkRefused(file.gather('table', [5]), /has changed since it was opened/);
  },
};

export const SCENARIOS = {
  ...HOST_SCENARIOS,

  async 'only the header and the missing rows are fetched, near ones together'(url, control) {
    const file = await openSafetensors(url);
    const opened = await control();
    check(opened.bytes < 200 && file.metadata.note === 'ok', 'the header alone', opened);
    await checkRows(file, [ROWS - 1, 12, 10, 12, 5000]);
    await checkRows(file, [5000, 10, 7000]);
    const { requests, bytes } = await control();
    const cost = [requests - opened.requests, (bytes - opened.bytes) / ROW_BYTES];
    check(cost.join() === '4,6', '4 requests for 6 rows', cost);
  },

  async 'a tensor is read in parts'(url) {
    const table = await (await openSafetensors(url)).read('table');
    check(
      table.size === ROWS * WIDTH && table.data().every((value, i) => value === i),
      'the table',
    );
    table.dispose();
  },

  async 'each call has six requests in flight'(url, control) {
    const file = await openSafetensors(url, { cacheBytes: 0 });
    await control({ behaviour: 'slow' });
    await checkRows(file, scattered(40));
    const { mostOpen } = await control();
    check(mostOpen > 1 && mostOpen <= 6, 'from 2 to 6 at once', mostOpen);
  },

  async '200 calls at once for the same rows share their requests, and a retry'(url, control) {
    const file = await openSafetensors(url, { cacheBytes: 0 });
    const flood = (ids) => Promise.all(Array.from({ length: 200 }, () => checkRows(file, ids)));
    await checkRequests(1, control, () => flood([5]));
    await control({ fault: 'fails', faults: 1 });
    await checkRequests(9, control, () => flood(scattered(8)));
  },

  async '120 calls to a hung server fail together'(url, control) {
    const file = await openSafetensors(url, { timeoutMs: 500 });
    await control({ behaviour: 'hangs' });
    const start = Date.now();
    await Promise.all(
      scattered(120).map((id) => checkRefused(file.gather('table', [id]), /nothing came/)),
    );
    // Six at a time, they would take twenty timeouts.
    check(Date.now() - start < 10 * 500, 'about one timeout', Date.now() - start);
    await checkAllClosed(control);
  },

  async 'requests that the host has queued do not time out while others move'(url, control) {
    const file = await openSafetensors(url, { timeoutMs: 600 });
    await control({ behaviour: 'trickles' });
    await Promise.all(scattered(12).map((id) => checkRows(file, [id])));
  },

  async 'maxRequests widens the ranges, and bounds the retries'(url, control) {
    const file = await openSafetensors(url, { cacheBytes: 0, maxRequests: 2 });
    await checkRequests(2, control, () => checkRows(file, scattered(200)));
    await checkRequests(1, control, () => checkRows(file, scattered(200), { maxRequests: 1 }));
    await control({ behaviour: 'fails' });
    const refused = () =>
      checkRefused(file.gather('table', [5]), /503; maxRequests does not allow/);
    await checkRequests(2, control, refused);
    const opening = () => checkRefused(openSafetensors(url, { maxRequests: 4 }), /maxRequests/);
    const count = await requestsOf(control, opening);
    check(count <= 4, 'at most 4 requests', count);
  },

  async 'Retry-After is heeded'(url, control) {
    const file = await openSafetensors(url);
    await control({ fault: 'asksForASecond', faults: 1 });
    await checkWaits(1000, () => checkRequests(2, control, () => checkRows(file, [5])));
  },

  async 'a retry never mixes two versions'(url, control) {
    const file = await openSafetensors(url);
    await control({ fault: 'breaksOffAndChanges', faults: 1 });
    await checkRefused(file.gather('table', [5, 6]), /has changed since it was opened/);
    // Nor has the half that did arrive gone into the cache.
    await checkRefused(file.gather('table', [5]), /has changed/);
  },

  async 'a reply that keeps coming may outlast the timeout'(url, control) {
    const file = await openSafetensors(url, { timeoutMs: 600 });
    await control({ behaviour: 'trickles' });
    await checkRows(file, [3]);
  },

  async 'a signal ends its own call and requests, and no others'(url, control) {
    const file = await openSafetensors(url);
    await control({ behaviour: 'hangs' });
    const [controller, reason] = [new AbortController(), new Error('enough')];
    const { signal } = controller;
    const calls = [
      file.gather('table', scattered(20), { signal }),
      file.read('table', { signal }),
      openSafetensors(url, { signal }),
    ].map((call) => call.catch((error) => error));
    while ((await control()).open < 4) await pause(10);
    controller.abort(reason);
    const errors = await Promise.all(calls);
    check(
      errors.every((error) => error === reason),
      'the reason',
      errors.map(String),
    );
    await checkAllClosed(control);
    await control({ behaviour: 'sound' });
    await checkRows(file, scattered(20));
  },

  async 'a server that cannot show a change is refused, unless the file is immutable'(
    url,
    control,
  ) {
    await control({ mark: 'none' });
    await checkRefused(
      openSafetensors(url),
      /neither ETag nor Last-Modified.*\{ immutable: true \}/,
    );
    await checkAllClosed(control);
    await checkRows(await openSafetensors(url, { immutable: true }), [5, 900]);
  },

  ...Object.fromEntries(Object.entries(FAULTS).map(faulty)),
  ...Object.fromEntries(['fails', 'hangsUp', 'breaksOff'].map(recovering)),
  ...Object.fromEntries(
    [
      ['tag', 1],
      ['date', 1],
      ['none', 2],
    ].map(changing),
  ),
};

/**
 * Runs one scenario on the server at `origin`, and rejects if it fails. `controlOrigin` is the same
 * server under another name, since a browser has only six connections for each.
 */
export async function runScenario(name, origin, controlOrigin = origin) {
  await init();
  const id = crypto.randomUUID();
  const control = async (settings) =>
    (await fetch(`${controlOrigin}/control?${new URLSearchParams({ id, ...settings })}`)).json();
  const before = memory().tensors;
  await SCENARIOS[name](`${origin}/file?id=${id}`, control);
  check(memory().tensors === before, 'no tensor left behind', memory());
}

/** Runs the scenarios of public hosts, and gives each one's outcome by name. */
export async function runHostScenarios(origin) {
  const outcomes = {};
  for (const name of Object.keys(HOST_SCENARIOS)) {
    outcomes[name] = await runScenario(name, origin).then(() => 'passed', String);
  }
  return outcomes;
}
