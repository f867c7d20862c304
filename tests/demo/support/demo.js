// Runs the demo's server and a browser for a suite, and fails any test whose pages complain.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { jest } from '@jest/globals';
import { root } from '../../../tools/paths.js';
import { launchChromium } from '../../support/browser.js';
import { PATIENCE_MS, Part } from './part.js';

jest.setTimeout(2 * PATIENCE_MS);

async function addressOf(server) {
  const [line] = await Promise.race([once(server.stdout, 'data'), once(server, 'exit')]);
  const url = String(line).match(/http:\S+/)?.[0];
  if (url === undefined) throw new Error(`demo/serve.js gave no address, but ${line}`);
  return url;
}

export function useDemo() {
  let server;
  let browser;
  let contexts = [];
  let complaints = [];
  let sharedPage;

  const demo = {
    url: undefined,

    /** Opens a page, which `before` gets while it is blank. Options that it does not know go to the browser context. */
    async open({ url = demo.url, script, before, host = browser, ...options } = {}) {
      // With reduced motion nothing runs unasked.
      const context = await host.newContext({ reducedMotion: 'reduce', ...options });
      contexts.push(context);
      context.setDefaultTimeout(PATIENCE_MS);
      context.on('console', (message) => {
        if (message.type() === 'error') complaints.push(message.text());
      });
      context.on('weberror', (event) => complaints.push(String(event.error())));
      context.on('request', (request) => {
        if (!request.url().startsWith(url)) complaints.push(`a request for ${request.url()}`);
      });
      context.on('response', (response) => {
        if (response.status() >= 400) complaints.push(`${response.status()} for ${response.url()}`);
      });
      if (script) await context.addInitScript(script);
      const page = await context.newPage();
      await before?.(page);
      await page.goto(url);
      return page;
    },

    part: async (id, options) => Part.of(await demo.open(options), id),

    /** A part of the one page that outlives its test. A test sets whatever it relies on. */
    async shared(id) {
      if (sharedPage === undefined) {
        sharedPage = await demo.open({ permissions: ['clipboard-read', 'clipboard-write'] });
        contexts.pop();
      }
      return Part.of(sharedPage, id);
    },

    /** The complaints so far, which are then forgotten. */
    takeComplaints() {
      const taken = complaints;
      complaints = [];
      return taken;
    },
  };

  beforeAll(async () => {
    server = spawn(process.execPath, ['demo/serve.js', '--port', '0'], {
      cwd: root,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    demo.url = await addressOf(server);
    browser = await launchChromium();
  });
  afterEach(async () => {
    const seen = demo.takeComplaints();
    await Promise.all(contexts.map((context) => context.close()));
    contexts = [];
    complaints = [];
    expect(seen).toEqual([]);
  });
  afterAll(async () => {
    server?.kill();
    await browser?.close();
  });
  return demo;
}
