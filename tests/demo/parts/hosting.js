import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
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

      const density = await Part.of(page, 'density');
      expect(await density.figure('Ran on')).toBe('wasm, 1 thread');
      expect(await density.radio('WebGPU').isDisabled()).toBe(true);
      expect(await density.text('.caution')).toMatch(/COOP and COEP.*no WebGPU/);
      expect(await (await Part.of(page, 'training')).figure('Step')).toBe('1 of 1,200');
      const graph = await Part.of(page, 'graph');
      expect(await graph.figure('Ops to steps')).toBe('6 → 3');
      expect((await graph.texts('td:last-child'))[0]).toBe('WebGPU is not available here');

      const race = await Part.of(page, 'race');
      await runRace(race);
      expect(await race.figure('Results that agree with the loop’s')).toBe('6 of 6');
      expect((await race.texts('.bars text')).filter((text) => text === 'off')).toHaveLength(12);

      await page.getByRole('link', { name: 'Read the manual' }).click();
      await page.getByRole('link', { name: 'API reference' }).first().click();
      await page.waitForURL('**/dist/manual/api.html');
      expect(await page.locator('table').count()).toBeGreaterThan(5);
    } finally {
      await host.close();
    }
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
