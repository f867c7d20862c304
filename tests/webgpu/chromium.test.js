import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { describeWithChromium, launchChromium } from '../support/browser.js';
import { serve } from '../support/server.js';
import { defineSuite } from './suite.js';

describeWithChromium('WebGPU in Chromium', () => {
  let server;
  let browser;
  let page;
  let device;
  const complaints = [];

  const call = (name, ...args) =>
    page.evaluate(`import('/hosted.js').then((m) => m.${name}(...${JSON.stringify(args)}))`);

  beforeAll(async () => {
    const { outputFiles } = await build({
      entryPoints: [fileURLToPath(new URL('hosted.js', import.meta.url))],
      bundle: true,
      format: 'esm',
      external: ['strew'],
      write: false,
    });
    server = await serve({ routes: { '/hosted.js': outputFiles[0].text } });
    browser = await launchChromium();
    page = await browser.newPage();
    page.on('pageerror', (error) => complaints.push(error.message));
    await page.goto(`${server.url}/blank.html`);
    device = await call('weakenGpu');
    await call('start');
  });

  afterAll(async () => {
    await browser?.close();
    await server?.close();
  });

  test('the device is of the compatibility level', () => {
    expect(device).toEqual({ threads: 128, features: [] });
  });

  defineSuite(call, 0.1, 2);

  test('no failure escaped to the page', () => expect(complaints).toEqual([]));
});
