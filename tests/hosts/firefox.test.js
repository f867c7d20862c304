import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { which } from '../../tools/commands.js';
import { describeIf } from '../support/describe-if.js';
import { serve } from '../support/server.js';
import { query } from './support/pages.js';
import { startProcess } from './support/processes.js';
import { expected, useProject } from './support/project.js';
import { allHosts } from './support/slow.js';

const firefox = process.env.STREW_FIREFOX ?? which('firefox-esr') ?? which('firefox');

// The pages are on 127.0.0.1, so without name look-ups Firefox reaches nothing else.
const PREFERENCES = {
  'network.dns.disabled': true,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
};

const describeFirefox = describeIf(
  allHosts && firefox,
  'put firefox on PATH or set STREW_FIREFOX, and run npm test -- --all-hosts',
);

describeFirefox('Firefox', () => {
  const fixture = useProject();

  /** Playwright drives only its own build of Firefox, so the page posts its result. */
  async function resultOf(options) {
    const { folder } = fixture.project;
    const profile = mkdtempSync(join(folder, 'profile-'));
    const lines = Object.entries(PREFERENCES).map(([k, v]) => `user_pref("${k}", ${v});\n`);
    writeFileSync(join(profile, 'user.js'), lines.join(''));

    const routes = {};
    const posted = new Promise((resolve) => {
      routes['/result'] = (request, response) =>
        resolve(json(request).finally(() => response.end()));
    });
    const server = await serve({ folder, isolated: true, routes });
    const url = `${server.url}/pages/${query(options, { post: '' })}`;
    const browser = startProcess(
      firefox,
      ['--headless', '--no-remote', '--profile', profile, url],
      {
        env: { ...process.env, HOME: profile },
        timeout: 90_000,
      },
    );
    try {
      return await Promise.race([posted, browser.ready]);
    } finally {
      await browser.stop();
      await server.close();
    }
  }

  test.each([1, 2])(
    'runs on %i thread(s)',
    async (threads) => expect(await resultOf({ threads })).toEqual(expected(threads)),
    120_000,
  );
});
