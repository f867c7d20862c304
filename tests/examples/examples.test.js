import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import {
  columnFromArray,
  float32,
  int16,
  tableFromColumns,
  tableFromIPC,
  tableToIPC,
} from '@uwdata/flechette';
import * as strew from 'strew';
import { bundleScript } from '../../tools/bundle-script.js';
import { runNode } from '../support/child.js';
import { expectTensor } from '../support/expect.js';
import { describeShared, sharedPath } from '../support/shared.js';

const PLAIN_TEXT = { env: { NO_COLOR: '1' } };

const bundle = (name) => bundleScript(`demo/examples/${name}.ts`);
const run = async (name, ...args) => runNode(await bundle(name), args, PLAIN_TEXT);
const load = async (name) => import(pathToFileURL(await bundle(name)).href);
const figureAfter = (label, output) => Number.parseFloat(output.split(label)[1]);

beforeAll(() => strew.init());

describe('npm start', () => {
  test('draws the map, ranks the airports, credits its data and exits', async () => {
    const output = await runNode(await bundleScript('demo/start.ts'), [], PLAIN_TEXT);
    expect(output).toMatch(/Highway target WASM/);
    expect(output).toMatch(/42,049 ZIP codes.* scatterNd, [\d.]+ [µm]s/);
    expect(output.match(/^ +[·:░▒▓█ ]+$/gm).length).toBeGreaterThan(15);
    expect(output).toMatch(/ATL +█+ +414,513 flights on 173 routes\n +ORD .* 350,380 flights/);
    expect(output).toMatch(/ATL +33\.64° N +84\.43° W/);
    expect(output).toMatch(/GeoNames/);
    expect(output).not.toContain('\x1b');
  });

  test('uses colour where it is wanted', async () => {
    const env = { FORCE_COLOR: '1', NO_COLOR: '' };
    expect(await runNode(await bundleScript('demo/start.ts'), [], { env })).toContain('▀\x1b[0m');
  });
});

describe('the recommender', () => {
  test('recalls far more held-out likes than showing popular items does', async () => {
    const output = await run('recommender');
    expect(figureAfter('Recall@10:', output)).toBeGreaterThan(0.35);
    expect(figureAfter('popular items:', output)).toBeLessThan(0.1);
  });

  test('frees all that it makes', async () => {
    const { trainRecommender } = await load('recommender');
    const before = strew.memory().tensors;
    await trainRecommender({ epochs: 1 });
    expect(strew.memory().tensors).toBe(before);
  });
});

describe('the graph network', () => {
  test('learns its built-in graph', async () => {
    expect(figureAfter('Mean test accuracy:', await run('gcn'))).toBeGreaterThan(85);
  });

  test('frees all that it makes', async () => {
    const { syntheticCitations, trainGcn } = await load('gcn');
    const citations = syntheticCitations();
    const before = strew.memory().tensors;
    await trainGcn(citations, { epochs: 3 });
    expect(strew.memory().tensors).toBe(before);
  });

  test('names the file that a folder lacks', async () => {
    await expect(run('gcn', 'no-such-folder')).rejects.toThrow(/no-such-folder.edges\.npy/);
  });

  // Elsewhere than on Linux, the system's driver cannot be hidden like this.
  const testOnLinux = process.platform === 'linux' ? test : test.skip;
  testOnLinux('asks for a GPU with --webgpu, and says so if there is none', async () => {
    const env = { VK_ICD_FILENAMES: 'no-such-driver.json' };
    const attempt = runNode(await bundle('gcn'), ['--webgpu'], { env });
    await expect(attempt).rejects.toThrow(/WebGPU is not available/);
  });

  describeShared('data/cora', 'on Cora', () => {
    test('reaches a mean test accuracy of 80.5% over five seeds', async () => {
      const output = await run('gcn', sharedPath('data/cora'), '5');
      expect(output.match(/ms per epoch/g)).toHaveLength(5);
      expect(figureAfter('Mean test accuracy:', output)).toBeGreaterThanOrEqual(80.5);
    });
  });
});

describe('the attention network', () => {
  test('learns its built-in graph, and frees all that it makes', async () => {
    const { syntheticCitations, trainGat } = await load('gat');
    const citations = syntheticCitations();
    const before = strew.memory().tensors;
    expect((await trainGat(citations, { epochs: 60 })).accuracy).toBeGreaterThan(0.8);
    expect(strew.memory().tensors).toBe(before);
  });

  describeShared('data/cora', 'on Cora', () => {
    test('reaches a mean test accuracy of 81% over two seeds', async () => {
      const output = await run('gat', sharedPath('data/cora'), '2');
      expect(output.match(/ms per epoch/g)).toHaveLength(2);
      expect(figureAfter('Mean test accuracy:', output)).toBeGreaterThanOrEqual(81);
    }, 180_000);
  });
});

describe('voxel downsampling', () => {
  test('gives a row for each voxel that holds enough points, however far apart', async () => {
    const { downsample } = await load('voxels');
    const points = strew.tensor([
      [1e6, 0, 0],
      [0.5, 0.5, 1],
      [-0.5, 0, 0],
      [1.5, 1, 0],
      [1e6, 1, 1],
    ]);
    const scores = strew.tensor([7, 1, 9, 2, 7]);
    const voxels = downsample(points, scores, 2, 2);
    expectTensor(voxels.coordinates, [
      [0, 0, 0],
      [5e5, 0, 0],
    ]);
    expectTensor(voxels.counts, [2, 2]);
    expectTensor(voxels.centroids, [
      [1, 0.75, 0.5],
      [1e6, 0.5, 0.5],
    ]);
    expectTensor(voxels.best, [3, 0]);
    expectTensor(downsample(points, scores, 2).best, [2, 3, 0]);
  });

  test('runs', async () => {
    expect(await run('voxels')).toMatch(/[1-9]\d+ voxels are filled[^█]+█/);
  });
});

describe('flights', () => {
  test('prints the groups and the selection that a loop over the rows finds', async () => {
    const output = await run('flights');
    const lines = output.split('\n').map((line) => line.trim().split(/ +/).join(' '));
    const bytes = readFileSync('node_modules/vega-datasets/data/flights-200k.arrow');
    const rows = tableFromIPC(bytes).toArray();

    const delays = rows.filter(({ time }) => Math.floor(time) === 17).map(({ delay }) => delay);
    const meanOf = (values) => values.reduce((a, b) => a + b) / values.length;
    const mean = meanOf(delays);
    const deviation = Math.sqrt(meanOf(delays.map((delay) => (delay - mean) ** 2)));
    delays.sort((a, b) => a - b);
    const quantiles = [0.1, 0.5, 0.9].map((q) => delays[Math.round(q * (delays.length - 1))]);
    const group = [17, delays.length, mean, deviation, ...quantiles];
    expect(lines).toContain(group.map(Math.round).join(' '));

    // The brush on the distance does not filter its own histogram.
    const short = rows.filter(({ time, distance }) => time >= 9 && time < 21 && distance < 250);
    expect(output).toMatch(new RegExp(`\\b0 +250 +${short.length} +█`));
  });

  test('leaves out a flight with a null', async () => {
    const { readFlights, delaysByHour, crossFilter } = await load('flights');
    const table = tableFromColumns({
      time: columnFromArray([0.5, 0.75, null, 0.25, 7], float32()),
      distance: columnFromArray([100, 300, 100, 100, 100], int16()),
      delay: columnFromArray([10, 20, 90, null, 5], int16()),
    });
    strew.scope(() => {
      const flights = readFlights(tableToIPC(table));
      const { counts, means } = delaysByHour(flights);
      expect([counts.data()[0], means.data()[0]]).toEqual([2, 15]);
      const { time, delay } = crossFilter(flights, { time: [0, 6] });
      expectTensor(time, [2, 1, 0, 0, 0, 0, 0]);
      expectTensor(delay, [0, 0, 1, 1, 0, 0, 0]);
    });
  });
});
