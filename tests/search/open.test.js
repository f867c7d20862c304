// VectorIndex.open, against a real server on loopback. tests/hosts has the same for workerd.
import { init, memory } from 'strew';
import { VectorIndex } from 'strew/search';
import { rangeOf } from '../io/range-server.js';
import { describeWithChromium, launchChromium } from '../support/browser.js';
import { serve } from '../support/server.js';
import { range, source } from './data.js';
import { expectMillionServed, serveMillion } from './million.js';

beforeAll(() => init());

describe('a small index', () => {
  const draw = source(64, { clumps: 40 });
  const queries = draw(8);
  const served = { version: 1, ranges: [] };
  const files = {};
  let server;

  beforeAll(async () => {
    const routes = {};
    for (const [name, settings, rows] of [
      ['clustered', {}, 20_000],
      ['l2', { metric: 'l2', bits: 4 }, 2000],
      ['exact', { metric: 'dot', bits: 32 }, 5000],
      ['empty', {}, 0],
    ]) {
      const index = new VectorIndex({ width: 64, ...settings });
      index.add(
        range(rows).map((i) => 7 * i),
        draw(rows),
      );
      if (name !== 'exact') await index.cluster({ lists: rows ? 100 : 1 });
      files[name] = index.save();
      index.dispose();
      routes[`/${name}`] = (request, response) => {
        const { headers, body } = rangeOf(files[name], request);
        served.ranges.push(body.length);
        response.writeHead(206, { ...headers, ETag: `"${served.version}"` }).end(body);
      };
    }
    server = await serve({ routes });
  });
  afterAll(() => server.close());

  const open = (name, options) => VectorIndex.open(`${server.url}/${name}`, options);
  async function rangesOf(call) {
    served.ranges = [];
    await call();
    return served.ranges;
  }

  test.each(['clustered', 'l2', 'exact', 'empty'])(
    '%s answers as it does in memory',
    async (name) => {
      const [opened, loaded] = [await open(name), VectorIndex.load(files[name])];
      const { size, width, metric, bits } = loaded;
      expect(opened).toMatchObject({ size, width, metric, bits });
      const nearby = loaded.search(queries, 600).map(({ ids }) => ids);
      const idle = memory();
      for (const [k, options] of [
        [10, undefined],
        [0, undefined],
        [700, { probes: 1 }],
        [10, { probes: 1000 }],
        [10, { exclude: nearby, probes: 2 }],
        [10, { exclude: nearby[0].slice(0, 3) }],
        [10, { among: range(30).map((i) => 301 * i) }],
        [10, { among: range(9000).map((i) => 14 * i), exclude: nearby }],
        [10, { among: nearby.toReversed() }],
        [10, { among: [] }],
      ]) {
        expect(await opened.search(queries, k, options)).toEqual(
          loaded.search(queries, k, options),
        );
      }
      for (const query of [queries[0], new Float32Array(64), queries[1].map(() => NaN)]) {
        expect((await opened.search(query, 3)).values).toEqual(loaded.search(query, 3).values);
      }
      expect([await opened.has(7), await opened.has(8n)]).toEqual([size > 0, false]);
      expect(memory().bytes).toBeLessThanOrEqual(idle.bytes);
    },
  );

  test('fetches only the lists that it probes, each at most once', async () => {
    const total = (ranges) => ranges.reduce((a, b) => a + b, 0);
    let index;
    const opening = await rangesOf(async () => {
      index = await open('clustered');
    });
    expect(opening).toHaveLength(3);
    expect(total(opening)).toBeLessThan(100 * 64 * 4 + 2000);
    const ranges = await rangesOf(() => index.search(queries[0], 10, { probes: 4 }));
    expect(ranges.length).toBeLessThanOrEqual(4);
    expect(total(ranges)).toBeLessThan(files.clustered.length / 12);
    expect(await rangesOf(() => index.search(queries[0], 10, { probes: 3 }))).toEqual([]);
  });

  test('finds lists that are near each other side by side in the file', async () => {
    const index = new VectorIndex({ width: 2, metric: 'l2', bits: 32 });
    const angles = range(4000).map((i) => (i * 2.4) % (2 * Math.PI));
    index.add(
      range(4000),
      angles.map((angle) => [Math.cos(angle), Math.sin(angle)]),
    );
    await index.cluster({ lists: 100 });
    const bytes = index.save();
    let read = 0;
    const readRange = (start, end) => {
      read += end - start;
      return bytes.subarray(start, end);
    };
    const opened = await VectorIndex.open(readRange, { cacheBytes: 0 });
    read = 0;
    for (const angle of range(20)) {
      await opened.search([Math.cos(angle), Math.sin(angle)], 5, { probes: 5, maxRequests: 2 });
    }
    // In a random order, two ranges that cover five lists take in about a third of the file.
    expect(read / 20).toBeLessThan(bytes.length / 8);
  });

  test('keeps within maxRequests, with the same answer', async () => {
    const options = { probes: 30, exclude: [7] };
    const right = VectorIndex.load(files.clustered).search(queries[0], 10, options);
    const index = await open('clustered', { maxRequests: 6, cacheBytes: 0 });
    for (const maxRequests of [undefined, 2]) {
      const ranges = await rangesOf(async () =>
        expect(await index.search(queries[0], 10, { ...options, maxRequests })).toEqual(right),
      );
      expect(ranges.length).toBeLessThanOrEqual(maxRequests ?? 6);
    }
  });

  test('reads its arguments at once, so the caller may reuse them', async () => {
    const index = await open('clustered');
    const [query, exclude] = [queries[0].slice(), [7]];
    const pending = index.search(query, 5, { exclude });
    query.fill(0);
    exclude[0] = 'gone';
    expect(await pending).toEqual(await index.search(queries[0], 5, { exclude: [7] }));
  });

  test('says why a call failed', async () => {
    const index = await open('clustered', { cacheBytes: 0 });
    expect(() => index.add(1, queries[0])).toThrow('read-only');
    await expect(index.search([1], 1)).rejects.toMatchObject({ code: 'shape' });
    await expect(open('absent')).rejects.toMatchObject({ code: 'format' });

    const controller = new AbortController();
    const aborted = index.search(queries[0], 1, { signal: controller.signal });
    controller.abort('enough');
    await expect(aborted).rejects.toBe('enough');

    served.version++;
    await expect(index.search(queries[1], 1)).rejects.toThrow('has changed');

    const other = await open('clustered');
    const pending = other.search(queries[0], 1);
    other.dispose();
    await expect(pending).rejects.toMatchObject({ code: 'disposed' });
  });
});

describe('a million rows of 384', () => {
  let server;
  beforeAll(async () => {
    server = await serveMillion();
  });
  afterAll(() => server.close());

  test('are served in Node', async () => {
    const { bytes } = memory();
    let index;
    await expectMillionServed(server, async (...args) => {
      index ??= await VectorIndex.open(`${server.url}/index.safetensors`);
      return index.search(...args);
    });
    expect(memory().bytes - bytes).toBeLessThan(5e6);
  }, 120_000);
});

describeWithChromium('a million rows of 384, in Chromium', () => {
  let server;
  let browser;
  let page;
  beforeAll(async () => {
    server = await serveMillion();
    browser = await launchChromium({ webgpu: false });
    page = await browser.newPage();
    await page.goto(`${server.url}/blank.html`);
    await page.evaluate(async () => void (await (await import('strew')).init()));
  });
  afterAll(() => Promise.all([browser?.close(), server?.close()]));

  test('are served', async () => {
    const inPage = async (args) => {
      const { VectorIndex } = await import('strew/search');
      globalThis.index ??= await VectorIndex.open('/index.safetensors');
      return globalThis.index.search(...args);
    };
    await expectMillionServed(server, (...args) => page.evaluate(inPage, args));
    const { heapBytes } = await page.evaluate(async () => (await import('strew')).memory());
    expect(heapBytes).toBeLessThan(16e6);
  }, 120_000);

  test('and a page draws frames while it clusters', async () => {
    const { frames, lists } = await page.evaluate(async () => {
      const { arange, randomNormal } = await import('strew');
      const index = new (await import('strew/search')).VectorIndex({ width: 64 });
      index.add(arange(40_000), randomNormal([40_000, 64], { seed: 1 }));
      let frames = 0;
      const count = () => ++frames && requestAnimationFrame(count);
      requestAnimationFrame(count);
      return { ...(await index.cluster()), frames };
    });
    expect(lists).toBe(400);
    expect(frames).toBeGreaterThan(1);
  });
});
