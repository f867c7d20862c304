// `openSafetensors` against range-server.js. Node, Chromium and workerd all run this file.
import { init, memory, StrewError } from 'strew';
import { openSafetensors } from 'strew/io';

export const ROWS = 20_000;
export const WIDTH = 64;
const ROW_BYTES = 4 * WIDTH;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
/** Ids too far apart to share a request. */
export const scattered = (count, first = 0) =>
  Array.from({ length: count }, (_, i) => first + 100 * i);

function check(holds, what, found) {
  if (!holds) throw new Error(`expected ${what}; found ${JSON.stringify(found)}`);
}

export async function checkRows(file, ids, edition = 0) {
  const rows = await file.gather('table', ids);
  const values = rows.data();
  rows.dispose();
  const isRight = (value, i) =>
    value === ids[Math.floor(i / WIDTH)] * WIDTH + (i % WIDTH) + edition;
  check(values.length === ids.length * WIDTH && values.every(isRight), 'the rows of', ids);
}

async function checkRefused(call, pattern) {
  const error = await call.catch((thrown) => thrown);
  const isClear =
    error instanceof StrewError && error.code === 'format' && pattern.test(error.message);
  check(isClear, `a format error like ${pattern}`, String(error));
}

async function checkAllClosed(control) {
  for (let tries = 0; (await control()).open > 0; tries++) {
    check(tries < 200, 'no open request', await control());
    await pause(20);
  }
}

const FAULTS = {
  ignoresRange: /ignores Range/,
  homePage: /an HTML page/,
  fails: /answered HTTP 503/,
  hangsUp: /could not read http/,
  breaksOff: /could not read http|cut its reply short/,
  endsEarly: /cut its reply short, at 4 of/,
  sendsMore: /sent more than/,
  wrongPart: /was asked for bytes \d+-\d+, but sent "bytes 1-/,
  // Chromium refuses such a reply itself.
  compresses: /compressed a range|could not read http/,
  hangs: /nothing came for 500 ms/,
  stalls: /nothing came for 500 ms/,
};

/** Only the cases that wait for it have a short timeout, which a busy machine could overrun. */
const faulty = ([behaviour, pattern]) => [
  `a server that ${behaviour.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}`,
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
    await checkRows(await openSafetensors(url, options), [5, 900], edition);
  },
];

export const SCENARIOS = {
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
