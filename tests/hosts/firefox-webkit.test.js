import { describeIf } from '../support/describe-if.js';
import { callInPage, ENGINES } from '../support/engines.js';
import { query } from './support/pages.js';
import { expected, useProject } from './support/project.js';
import { allHosts } from './support/slow.js';

for (const engine of ['firefox', 'webkit']) {
  const { label, isInstalled, advice } = ENGINES[engine];
  const reason = isInstalled ? 'run npm test -- --all-hosts' : advice;

  describeIf(allHosts && isInstalled, reason)(label, () => {
    const fixture = useProject();

    test.each([1, 2])(
      'runs on %i thread(s)',
      async (threads) => {
        const { result } = await callInPage(engine, {
          folder: fixture.project.folder,
          module: '/pages/unbundled.js',
          name: 'run',
          search: query({ threads }),
          timeoutMs: 90_000,
        });
        expect(result).toEqual(expected(threads));
      },
      120_000,
    );
  });
}
