// Runs a function in a page of Chromium, Firefox or WebKit. Playwright drives only its own builds of
// the last two, so no browser is driven here: it is sent to a page, which posts its result back.
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { capture, which } from '../../tools/commands.js';
import { chromiumPath, launchChromium } from './browser.js';
import { startProcess } from './processes.js';
import { BLANK_PAGE, serve } from './server.js';

/** Debian keeps WebKitGTK's browser off PATH, in /usr/lib/<architecture>/webkit2gtk-<version>. */
function findMiniBrowser() {
  if (!existsSync('/usr/lib')) return undefined;
  return readdirSync('/usr/lib')
    .flatMap((folder) => ['4.1', '4.0'].map((api) => `/usr/lib/${folder}/webkit2gtk-${api}`))
    .map((folder) => join(folder, 'MiniBrowser'))
    .find(existsSync);
}

const firefoxPath = process.env.STREW_FIREFOX ?? which('firefox-esr') ?? which('firefox');
const webkitPath = process.env.STREW_WEBKIT ?? findMiniBrowser();
const xvfbPath = which('Xvfb');

// The pages are on 127.0.0.1, so without name look-ups Firefox reaches nothing else.
const FIREFOX_PREFERENCES = {
  'network.dns.disabled': true,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'dom.max_script_run_time': 0,
};

const versionIn = (text) => text.match(/\d+(\.\d+)+/)?.[0] ?? '';

// Each `open` gives `{ version, failed }`, where `failed` rejects if the browser ends early. It hands
// `onClose` a function to stop each thing that it starts.

async function openChromium(url, { onClose, chromium }) {
  const browser = await launchChromium({ webgpu: false, ...chromium });
  onClose(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url, { waitUntil: 'commit' });
  const failed = new Promise((_, reject) => {
    page.on('crash', () => reject(new Error('the page crashed in Chromium')));
    browser.on('disconnected', () => reject(new Error('Chromium ended early')));
  });
  return { version: browser.version(), failed };
}

/** A temporary folder, which stands in for the user's home so that the browser leaves nothing behind. */
function temporaryHome(onClose) {
  const home = mkdtempSync(join(tmpdir(), 'strew-browser-'));
  onClose(() => rmSync(home, { recursive: true, force: true, maxRetries: 10 }));
  return home;
}

function openFirefox(url, { onClose }) {
  const home = temporaryHome(onClose);
  const preferences = Object.entries(FIREFOX_PREFERENCES).map(
    ([name, value]) => `user_pref("${name}", ${value});\n`,
  );
  writeFileSync(join(home, 'user.js'), preferences.join(''));
  const env = { ...process.env, HOME: home };
  const version = versionIn(capture(firefoxPath, ['--version'], { env }));
  const args = ['--headless', '--no-remote', '--profile', home, url];
  const browser = startProcess(firefoxPath, args, { env });
  onClose(browser.stop);
  return { version, failed: browser.ready };
}

/** MiniBrowser has no headless mode, so it gets a virtual display. Xvfb prints the number that it took. */
async function openWebKit(url, { onClose, webkit: { sharedMemory = true } = {} }) {
  const home = temporaryHome(onClose);
  const display = startProcess(xvfbPath, ['-displayfd', '1', '-nolisten', 'tcp'], {
    pattern: /^(\d+)\n/m,
  });
  onClose(display.stop);
  const env = {
    ...process.env,
    HOME: home,
    DISPLAY: `:${(await display.ready)[1]}`,
    GDK_BACKEND: 'x11',
    // Unlike Safari, WebKitGTK hides SharedArrayBuffer even from an isolated page, unless this is set.
    JSC_useSharedArrayBuffer: sharedMemory ? '1' : '0',
    // Nothing needs to be drawn, and compositing in software would take a core.
    WEBKIT_DISABLE_COMPOSITING_MODE: '1',
  };
  const version = versionIn(capture(webkitPath, ['--version'], { env }));
  const browser = startProcess(webkitPath, [url], { env });
  onClose(browser.stop);
  return { version, failed: browser.ready };
}

/** `advice` says how to get a browser that is not installed. */
export const ENGINES = {
  chromium: {
    label: 'Chromium',
    isInstalled: Boolean(chromiumPath),
    advice: 'run `apt install chromium`, or set STREW_CHROMIUM',
    open: openChromium,
  },
  firefox: {
    label: 'Firefox',
    isInstalled: Boolean(firefoxPath),
    advice: 'run `apt install firefox-esr`, or set STREW_FIREFOX',
    open: openFirefox,
  },
  webkit: {
    label: 'WebKit',
    isInstalled: Boolean(webkitPath && xvfbPath),
    advice: 'run `apt install webkit2gtk-driver xvfb`, or set STREW_WEBKIT to a MiniBrowser',
    open: openWebKit,
  },
};

/** The script of the page, which imports the module, makes the call and posts what happens. */
const callScript = (call) => `
const post = (message) => fetch('/call/report', { method: 'POST', body: JSON.stringify(message) });
globalThis.reportProgress = (progress) => post({ progress });
const { module, name, args } = ${JSON.stringify(call)};
try {
  await post({ result: await (await import(module))[name](...args) });
} catch (error) {
  await post({ error: [error, error?.stack].filter(Boolean).join('\\n') });
}`;

/**
 * Calls the export `name` of `module`, a path on the server, in a cross-origin isolated page of
 * `engine`. Resolves to `{ result, host }`, where `host` is the browser's name and version, and
 * rejects with what the call throws. `args` and the result travel as JSON.
 *
 * The server has `folder` (the checkout by default), `routes` and `headers`, as in `serve`. The page's
 * import map makes 'strew' the build in /dist; workers do not get that map. `search` is the page's
 * query string. The page may `await reportProgress(value)`, which calls `onProgress`. `chromium` holds
 * options for `launchChromium`. With `webkit: { sharedMemory: false }`, WebKit has its own default.
 */
export async function callInPage(engine, { module, name, args = [], ...settings }) {
  const { label, isInstalled, advice, open } = ENGINES[engine];
  if (!isInstalled) throw new Error(`${label} is not installed: ${advice}`);
  const {
    folder,
    headers,
    search = '',
    timeoutMs = 120_000,
    onProgress,
    chromium,
    webkit,
  } = settings;
  const routes = {
    ...settings.routes,
    '/call/index.html': `${BLANK_PAGE}<script type="module" src="/call/main.js"></script>`,
    '/call/main.js': callScript({ module, name, args }),
  };
  const closers = [];
  const onClose = (close) => closers.unshift(close);
  const outcome = new Promise((resolve) => {
    const error = `the page gave no result in ${timeoutMs / 1000} s`;
    const timer = setTimeout(resolve, timeoutMs, { error });
    onClose(() => clearTimeout(timer));
    routes['/call/report'] = async (request, response) => {
      const message = await json(request).catch((error) => ({ error: error.message }));
      response.end();
      if ('progress' in message) onProgress?.(message.progress);
      else resolve(message);
    };
  });
  try {
    const server = await serve({ folder, headers, routes, isolated: true });
    onClose(server.close);
    const { version, failed } = await open(`${server.url}/call/${search}`, {
      onClose,
      chromium,
      webkit,
    });
    const { result, error } = await Promise.race([outcome, failed]);
    if (error !== undefined) throw new Error(`${label}: ${error}`);
    return { result, host: `${label} ${version}` };
  } finally {
    for (const close of closers) await close();
  }
}
