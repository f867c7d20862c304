import { HOST_SCENARIOS } from '../io/range-scenarios.js';
import { serveRanges } from '../io/range-server.js';
import { describeIf } from '../support/describe-if.js';
import { callInPage, ENGINES } from '../support/engines.js';
import { query } from './support/pages.js';
import { expected, useProject } from './support/project.js';
import { allHosts } from './support/slow.js';

const [PAGE_TIMEOUT_MS, TEST_TIMEOUT_MS] = [90_000, 120_000];

function describeEngine(engine, moreTests = () => {}) {
  const { label, isInstalled, advice } = ENGINES[engine];
  const reason = isInstalled ? 'run npm test -- --all-hosts' : advice;

  describeIf(allHosts && isInstalled, reason)(label, () => {
    const fixture = useProject();
    const call = async (settings) =>
      (await callInPage(engine, { timeoutMs: PAGE_TIMEOUT_MS, ...settings })).result;

    /** Each place has an instance of its own, so one visit serves them all. */
    const runInPageAndWorker = (threads, settings) =>
      call({
        folder: fixture.project.folder,
        module: '/pages/places.js',
        name: 'runInEach',
        args: ['page', 'worker'],
        search: query({ threads }),
        ...settings,
      });

    test.each([1, 2])(
      'runs in a page and in a worker, on %i thread(s)',
      async (threads) => {
        expect(await runInPageAndWorker(threads)).toEqual([expected(threads), expected(threads)]);
      },
      TEST_TIMEOUT_MS,
    );

    test(
      'reads rows from stand-ins for Hugging Face and GitHub Pages',
      async () => {
        const files = await serveRanges();
        try {
          const module = '/tests/io/range-scenarios.js';
          const outcomes = await call({ module, name: 'runHostScenarios', args: [files.url] });
          expect(Object.entries(outcomes)).toEqual(
            Object.keys(HOST_SCENARIOS).map((name) => [name, 'passed']),
          );
        } finally {
          await files.close();
        }
      },
      TEST_TIMEOUT_MS,
    );

    moreTests(runInPageAndWorker);
  });
}

describeEngine('firefox');

describeEngine('webkit', (runInPageAndWorker) => {
  test(
    'isolated but without SharedArrayBuffer, a count of threads names that cause',
    async () => {
      const message = expect.stringMatching(/no SharedArrayBuffer, although the page is isolated/);
      expect(await runInPageAndWorker(2, { webkit: { sharedMemory: false } })).toEqual([
        { code: 'init', message },
        { code: 'init', message },
      ]);
    },
    TEST_TIMEOUT_MS,
  );
});
