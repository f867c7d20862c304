// The examples run on two threads here, where uploads come from shared memory.

import { pathToFileURL } from 'node:url';
import { init, memory } from 'strew';
import { bundleScript } from '../../tools/bundle-script.js';
import { describeIf } from '../support/describe-if.js';
import { gpu, NO_ADAPTER } from '../support/webgpu.js';
import { overriding } from './scenarios/harness.js';

const TIMEOUT = 300_000;

const load = async (name) =>
  import(pathToFileURL(await bundleScript(`demo/examples/${name}.ts`)).href);

/** `device`, which calls `count` for each buffer that is mapped. */
function counting(device, count) {
  function createBuffer(descriptor) {
    const buffer = device.createBuffer(descriptor);
    const map = buffer.mapAsync.bind(buffer);
    buffer.mapAsync = (mode) => {
      count();
      return map(mode);
    };
    return buffer;
  }
  return overriding(device, { createBuffer });
}

describeIf(gpu, NO_ADAPTER)('the examples on WebGPU', () => {
  let readbacks;

  beforeAll(async () => {
    const device = await (await gpu.requestAdapter()).requestDevice();
    await init({ gpu: counting(device, () => readbacks++), threads: 2 });
  });
  beforeEach(() => {
    readbacks = 0;
  });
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
      // The two tables and the loss, after all 70 steps.
      expect(readbacks).toBe(3);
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

  test(
    'so does the attention network, and reads only the scores that it checks',
    async () => {
      const { syntheticCitations, trainGat } = await load('gat');
      const citations = syntheticCitations();
      const expected = await trainGat(citations, { epochs: 5 });
      const { lastLoss } = await trainGat(citations, { epochs: 5, device: 'webgpu' });
      expect(lastLoss).toBeCloseTo(expected.lastLoss, 5);
      expect(readbacks).toBe(1);
    },
    TIMEOUT,
  );
});
