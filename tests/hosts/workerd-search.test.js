import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../tools/paths.js';
import { expectMillionServed, rowAt, serveMillion } from '../search/million.js';
import { useProject } from './support/project.js';
import { describeSlow, MINUTES } from './support/slow.js';
import { allocatedBytes, ISOLATE_BYTES, startWorkerd } from './support/workerd.js';

describeSlow('a saved index of a million rows of 384, in workerd', () => {
  const fixture = useProject();
  let files;
  let workerd;

  beforeAll(async () => {
    cpSync(join(root, 'tests/search/worker.js'), fixture.project.path('search-worker.js'));
    files = await serveMillion();
    workerd = await startWorkerd(fixture.project, 'search-worker.js', files.url);
  }, 2 * MINUTES);
  afterAll(() => Promise.all([workerd?.stop(), files?.close()]));

  test(
    'is served within 50 requests a query and 128 MB',
    async () => {
      const heaps = [];
      async function search(...args) {
        const reply = await fetch(workerd.url, { method: 'POST', body: JSON.stringify(args) });
        const { found, memory } = await reply.json();
        heaps.push(memory);
        return found;
      }
      let peak = 0;
      const watch = () => {
        peak = Math.max(peak, allocatedBytes(workerd.pid));
      };
      const watcher = process.platform === 'linux' && setInterval(watch, 5);
      try {
        await expectMillionServed(files, search);
        const rows = [1, 2, 3, 4].map((i) => rowAt(200_001 * i));
        const found = await Promise.all(
          rows.map(({ vector }) => search(vector, 1, { probes: 30 })),
        );
        expect(found.map(({ ids }) => ids[0])).toEqual(rows.map(({ id }) => id));
      } finally {
        clearInterval(watcher);
      }
      expect(heaps.at(-1)).toMatchObject({ tensors: 0, bytes: heaps[0].bytes });
      expect(heaps.at(-1).heapBytes).toBeLessThan(16e6);
      expect(peak).toBeLessThan(ISOLATE_BYTES);
    },
    3 * MINUTES,
  );
});
