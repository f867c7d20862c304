import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../tools/paths.js';
import { SCENARIOS } from '../io/range-scenarios.js';
import { serveRanges } from '../io/range-server.js';
import { useProject } from './support/project.js';
import { describeSlow } from './support/slow.js';
import { startWorkerd } from './support/workerd.js';

describeSlow('openSafetensors, in workerd', () => {
  const fixture = useProject();
  let files;
  let workerd;

  beforeAll(async () => {
    for (const name of ['range-scenarios.js', 'range-worker.js']) {
      cpSync(join(root, 'tests/io', name), fixture.project.path(name));
    }
    files = await serveRanges();
    workerd = await startWorkerd(fixture.project, 'range-worker.js', files.url);
  });
  afterAll(() => Promise.all([workerd?.stop(), files?.close()]));

  const ask = async (path, argument) =>
    (await fetch(`${workerd.url}${path}?with=${encodeURIComponent(argument)}`)).text();
  const control = async (query) => (await fetch(`${files.url}/control?${query}`)).json();

  test.each(Object.keys(SCENARIOS))('%s', async (name) => {
    expect(await ask('/scenario', name)).toBe('passed');
  });

  test('requests that share a file are all answered', async () => {
    await ask('/open', 'busy');
    await control('id=busy&behaviour=slow');
    const replies = await Promise.all(Array.from({ length: 12 }, (_, i) => ask('/gather', i)));
    expect(replies).toEqual(Array(12).fill('passed'));
  });

  test('calls that workerd has dropped do not block the file', async () => {
    await ask('/open', 'left');
    await control('id=left&behaviour=hangs');
    await ask('/abandon', '');
    await control('id=left&behaviour=sound');
    expect(await ask('/gather', 2)).toBe('passed');
  });
});
