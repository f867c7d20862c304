import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../tools/paths.js';
import { snippetsIn } from '../docs/markdown.js';
import { HOST_SCENARIOS, SCENARIOS } from '../io/range-scenarios.js';
import { serveRanges } from '../io/range-server.js';
import { useProject } from './support/project.js';
import { describeSlow } from './support/slow.js';
import { startWorkerd } from './support/workerd.js';

/** At the first, a promise that another invocation resolves goes on in that invocation. */
const [OLD_DATE, NEW_DATE] = ['2024-09-23', '2025-09-01'];

describeSlow('openSafetensors, in workerd', () => {
  const fixture = useProject();
  let files;

  beforeAll(async () => {
    for (const name of ['range-checks.js', 'range-scenarios.js', 'range-worker.js']) {
      cpSync(join(root, 'tests/io', name), fixture.project.path(name));
    }
    const snippets = snippetsIn(readFileSync(join(root, 'docs/remote.md'), 'utf8'));
    const { code } = snippets.find(({ code }) => code.includes('function openObject'));
    fixture.project.write('open-object.js', code);
    files = await serveRanges();
  });
  afterAll(() => files?.close());

  const control = async (query) => (await fetch(`${files.url}/control?${query}`)).json();

  describe.each([OLD_DATE, NEW_DATE])('at compatibility date %s', (date) => {
    let workerd;
    beforeAll(async () => {
      workerd = await startWorkerd(fixture.project, 'range-worker.js', files.url, date);
    });
    afterAll(() => workerd?.stop());

    const ask = async (path, argument) =>
      (await fetch(`${workerd.url}${path}?with=${encodeURIComponent(argument)}`)).text();

    async function expectFortyAnswered(path, argumentOf) {
      const replies = Array.from({ length: 40 }, (_, i) => ask(path, argumentOf(i)));
      expect(await Promise.all(replies)).toEqual(Array(40).fill('passed'));
    }

    test('40 invocations start cold, and share the file that one of them opens', async () => {
      await control(`id=cold${date}&behaviour=slow`);
      await expectFortyAnswered('/cold', () => `cold${date}`);
    });

    test.each([
      ['a row each', (i) => i],
      ['the same row', () => 7],
    ])('none of 40 invocations that want %s waits for another', async (name, idOf) => {
      const id = `${name}${date}`;
      await ask('/open', id);
      await control(`id=${id}&behaviour=awaitsCrowd&crowd=40`);
      await expectFortyAnswered('/row', idOf);
    });

    test('calls that workerd has dropped do not block the file', async () => {
      const id = `left${date}`;
      await ask('/open', id);
      await control(`id=${id}&behaviour=hangs`);
      await ask('/abandon', '');
      await control(`id=${id}&behaviour=sound`);
      expect(await ask('/rows', 2)).toBe('passed');
    });

    test('an R2 object is read as the manual shows, and a change to it is noticed', async () => {
      const key = `object${date}`;
      expect(await ask('/open-object', key)).toBe('passed');
      await expectFortyAnswered('/rows', (i) => i);
      await control(`id=${key}&edition=1`);
      expect(await ask('/row', 9000)).toMatch(/has changed/);
    });

    // The date matters only to what invocations share, and to the options that `fetch` takes.
    test.each(Object.keys(date === NEW_DATE ? SCENARIOS : HOST_SCENARIOS))('%s', async (name) => {
      expect(await ask('/scenario', name)).toBe('passed');
    });
  });
});
