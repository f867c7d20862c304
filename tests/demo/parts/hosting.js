import { exec, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root } from '../../../tools/paths.js';
import { serve } from '../../support/server.js';
import { Part } from '../support/part.js';
import { runRace } from './race.js';

const runScript = (...args) => spawnSync(process.execPath, args, { cwd: root, encoding: 'utf8' });

export function hostingTests(demo) {
  test('the static build works from a sub-path, without threads or WebGPU, saying why', async () => {
    expect(runScript('demo/build.js').status).toBe(0);
    const host = await serve({ folder: join(root, 'demo') });
    try {
      const script = () => delete Navigator.prototype.gpu;
      const page = await demo.open({ url: `${host.url}/dist/`, script });
      const hero = await Part.of(page, 'top');
      expect(await hero.text('[data-feature=threads] dd')).toMatch(/^Off.*COOP and COEP/);
      expect(await hero.text('[data-feature=webgpu] dd')).toBe('OffThis browser has no WebGPU.');

      expect(await hero.text('.install code')).toMatch(`${host.url}/dist/strew-`);

      const density = await Part.of(page, 'density');
      expect(await density.figure('Ran on')).toBe('wasm, 1 thread');
      expect(await density.radio('WebGPU').isDisabled()).toBe(true);
      expect(await density.texts('legend')).toContain('Run on · This browser has no WebGPU.');
      expect(await density.text('.caution')).toMatch(/COOP and COEP.*no WebGPU/);
      expect(await (await Part.of(page, 'training')).figure('Step')).toBe('1 of 1,200');
      const graph = await Part.of(page, 'graph');
      expect(await graph.figure('Ops to steps')).toBe('6 → 3');
      expect((await graph.texts('td:last-child'))[0]).toBe('WebGPU is not available here');

      const race = await Part.of(page, 'race');
      await runRace(race);
      expect(await race.figure('Results that agree with the loop’s')).toBe('8 of 8');
      expect((await race.texts('.bars text')).filter((text) => text === 'off')).toHaveLength(16);

      await page.getByRole('link', { name: 'Read the manual' }).click();
      await page.getByRole('link', { name: 'API reference' }).first().click();
      await page.waitForURL('**/dist/manual/api.html');
      expect(await page.locator('table').count()).toBeGreaterThan(5);
    } finally {
      await host.close();
    }
  });

  test('the install line works as it is copied', async () => {
    const hero = await demo.part('top', { permissions: ['clipboard-read', 'clipboard-write'] });
    await hero.button('Copy').click();
    await hero.button('Copied').waitFor();
    const line = await hero.page.evaluate(() => navigator.clipboard.readText());
    const cwd = mkdtempSync(join(tmpdir(), 'strew-'));
    const env = { ...process.env, npm_config_offline: 'true', npm_config_audit: 'false' };
    try {
      writeFileSync(join(cwd, 'package.json'), '{}');
      writeFileSync(
        join(cwd, 'first.mjs'),
        `${await hero.text('.listing code')}
        console.log(gather([5, 6, 7], [2]).item());`,
      );
      const { stdout } = await promisify(exec)(`${line} && node first.mjs`, { cwd, env });
      expect(stdout.trim().split('\n').at(-1)).toBe('7');
    } finally {
      rmSync(cwd, { recursive: true });
    }
  });

  test('the manual is a tap away, serves its examples, and says when a table scrolls', async () => {
    const page = await demo.open({ viewport: { width: 320, height: 640 } });
    await page.locator('.masthead').getByRole('link', { name: 'Manual' }).click();
    await page.locator('a[href="demo-examples.html"]').first().click();
    await page.getByRole('link', { name: 'gcn.ts' }).click();
    expect(await page.locator('pre').textContent()).toMatch("from 'strew'");

    await page.goto(`${demo.url}manual/api.html`);
    const tables = () =>
      page.locator('table').evaluateAll((all) =>
        all.map((table) => ({
          scrolls: table.scrollWidth > table.clientWidth + 1,
          saysSo: table.previousElementSibling.matches('.cue:not([hidden])'),
        })),
      );
    await page.locator('.cue:visible').first().waitFor();
    expect((await tables()).filter(({ scrolls, saysSo }) => scrolls !== saysSo)).toEqual([]);
  });

  test('the server is on loopback, isolates the page, and serves only the page', async () => {
    expect(demo.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
    const { headers } = await fetch(`${demo.url}assets/strew.wasm`, { method: 'HEAD' });
    expect(headers.get('content-type')).toBe('application/wasm');
    expect(headers.get('cross-origin-embedder-policy')).toBe('require-corp');
    expect((await fetch(`${demo.url}..%2Fserve.js`)).status).toBe(404);
  });

  test('a bad port is explained', () => {
    const { status, stderr } = runScript('demo/serve.js', '--port', 'eighty');
    expect([status, stderr]).toEqual([1, expect.stringContaining('usage: npm run demo')]);
  });
}
