// The examples run on two threads here, where uploads come from shared memory.

import { pathToFileURL } from 'node:url';
import { init, memory } from 'strew';
import { bundleScript } from '../../tools/bundle-script.js';
import { describeIf } from '../support/browser.js';
import { gpu, NO_ADAPTER } from '../support/webgpu.js';

const TIMEOUT = 300_000;

const load = async (name) =>
  import(pathToFileURL(await bundleScript(`demo/examples/${name}.ts`)).href);

describeIf(gpu, NO_ADAPTER)('the examples on WebGPU', () => {
  beforeAll(() => init({ gpu, threads: 2 }));
  afterEach(() => expect(memory().gpuBytes).toBe(0));

  test(
    'the recommender learns what it learns on wasm',
    async () => {
      const { trainRecommender } = await load('recommender');
      const [untrained, expected] = [
        await trainRecommender({ epochs: 0 }),
        await trainRecommender({ epochs: 1 }),
      ];
      const { error } = await trainRecommender({ epochs: 1, device: 'webgpu' });
      expect(error).toBeCloseTo(expected.error, 5);
      expect(error).toBeLessThan(untrained.error - 1e-3);
    },
    TIMEOUT,
  );

  test(
    'the graph network learns what it learns on wasm',
    async () => {
      const { syntheticCitations, trainGcn } = await load('gcn');
      const citations = syntheticCitations();
      const expected = await trainGcn(citations, { epochs: 12 });
      const { accuracy } = await trainGcn(citations, { epochs: 12, device: 'webgpu' });
      expect(accuracy).toBeCloseTo(expected.accuracy, 2);
      expect(accuracy).toBeGreaterThan(0.6);
    },
    TIMEOUT,
  );
});
