import { describeWithChromium, launchChromium } from '../support/browser.js';
import { serve } from '../support/server.js';
import { runScenario, SCENARIOS } from './range-scenarios.js';
import { serveRanges } from './range-server.js';

const NAMES = Object.keys(SCENARIOS);

let files;
beforeAll(async () => {
  files = await serveRanges();
});
afterAll(() => files?.close());

describe('in Node', () => {
  test.each(NAMES)('%s', (name) => runScenario(name, files.url));
});

describeWithChromium('in Chromium, from another origin', () => {
  let browser;
  let site;
  let page;
  beforeAll(async () => {
    site = await serve();
    browser = await launchChromium({ webgpu: false });
    page = await browser.newPage();
    await page.goto(`${site.url}/blank.html`);
  });
  afterAll(() => Promise.all([browser?.close(), site?.close()]));

  test.each(NAMES)('%s', (name) =>
    page.evaluate(
      async (args) => (await import('/tests/io/range-scenarios.js')).runScenario(...args),
      [name, files.url, files.url.replace('127.0.0.1', 'localhost')],
    ),
  );
});
