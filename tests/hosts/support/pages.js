import { launchChromium } from '../../support/browser.js';
import { serve } from '../../support/server.js';

/** The query string that passes init's options, and anything else, to a page of app/. */
export const query = (options = {}, rest = {}) =>
  `?${new URLSearchParams({ options: JSON.stringify(options), ...rest })}`;

/** Gives the enclosing suite a Chromium in which to load the pages of app/. */
export function useChromium({ webgpu = false } = {}) {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium({ webgpu });
  });
  afterAll(() => browser?.close());

  /** The page's result and new globals, with the paths it requested and the errors it logged. */
  async function visit(url, prepare) {
    const context = await browser.newContext();
    const requests = [];
    const errors = [];
    try {
      const page = await context.newPage();
      context.on('request', (request) => requests.push(new URL(request.url()).pathname));
      page.on('pageerror', (error) => errors.push(error.message));
      page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
      await prepare?.(page);
      await page.goto(url);
      // Playwright's own waitForFunction needs eval, which a strict policy forbids.
      for (let tries = 0; tries < 1000; tries++) {
        // Vite's dev server may reload the page under us.
        const state = await page
          .evaluate(() => ({ result: globalThis.result, newGlobals: globalThis.newGlobals }))
          .catch(() => ({}));
        if (state.result) return { ...state, requests, errors };
        await page.waitForTimeout(50);
      }
      throw new Error(`${url} gave no result. Its errors: ${errors.join('\n')}`);
    } finally {
      await context.close();
    }
  }

  /** As `visit`, on a static server of its own. */
  async function serveAndVisit(settings, path, prepare) {
    const server = await serve(settings);
    try {
      return await visit(server.url + path, prepare);
    } finally {
      await server.close();
    }
  }

  return { visit, serveAndVisit };
}
