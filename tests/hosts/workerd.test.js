// The example worker. By default it serves a made-up index for 500 requests; STREW_INDEX names a real
// one, and STREW_REQUESTS another number.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { init, randomInt, randomNormal } from 'strew';
import { readSafetensors } from 'strew/io';
import { bundleScript } from '../../tools/bundle-script.js';
import { root } from '../../tools/paths.js';
import { rangeOf } from '../io/range-server.js';
import { serve } from '../support/server.js';
import { useProject } from './support/project.js';
import { describeSlow, MINUTES } from './support/slow.js';
import { allocatedBytes, ISOLATE_BYTES, startWorkerd } from './support/workerd.js';

const REQUESTS = Number(process.env.STREW_REQUESTS ?? 500);

/** 100,000 texts of four words each. */
async function madeUpIndex() {
  const script = await bundleScript('demo/search/write-index.ts');
  const { writeIndex } = await import(pathToFileURL(script).href);
  const words = Array.from({ length: 50_000 }, (_, i) => `w${i}`);
  const texts = randomInt([100_000, 4], words.length, { seed: 1 })
    .toArray()
    .map((ids) => ids.map((id) => words[id]).join(' '));
  return writeIndex({ words, vectors: randomNormal([words.length, 100], { seed: 2 }) }, texts, '');
}

function shortTextsOf(index) {
  const stored = readSafetensors(index, { names: ['texts.bytes', 'texts.starts'] });
  const [bytes, starts] = [
    Buffer.from(stored['texts.bytes'].data()),
    stored['texts.starts'].data(),
  ];
  return Array.from(starts.subarray(1), (end, i) => bytes.toString('utf8', starts[i], end)).filter(
    (text) => /^(\w+\W*){4,12}$/.test(text.replace(/\w+/g, 'x')),
  );
}

describeSlow('the example worker, in workerd', () => {
  const fixture = useProject();
  const served = { version: 1, requests: 0, bytes: 0, isMissingOnce: false };
  let index;
  let texts;
  let files;
  let workerd;

  beforeAll(async () => {
    await init();
    index = process.env.STREW_INDEX ? readFileSync(process.env.STREW_INDEX) : await madeUpIndex();
    texts = shortTextsOf(index);
    const routes = {
      '/index.safetensors'(request, response) {
        if (served.isMissingOnce) {
          served.isMissingOnce = false;
          return setTimeout(() => response.writeHead(404).end(), 100);
        }
        const { headers, body } = rangeOf(index, request);
        served.requests++;
        served.bytes += body.length;
        response.writeHead(206, { ...headers, ETag: `"${served.version}"` }).end(body);
      },
    };
    files = await serve({ routes });
    for (const folder of ['worker', 'search']) {
      cpSync(join(root, 'demo', folder), fixture.project.path(folder), { recursive: true });
    }
    workerd = await startWorkerd(fixture.project, 'worker/index.ts', files.url);
  }, 2 * MINUTES);
  afterAll(() => Promise.all([workerd?.stop(), files?.close()]));

  async function get(path, query) {
    const response = await fetch(`${workerd.url}${path}?${new URLSearchParams(query)}`);
    return { status: response.status, ...(await response.json()) };
  }

  const BAD_QUERIES = [
    {},
    { q: '?!' },
    { q: 'a '.repeat(33) },
    { q: 'a', k: 0 },
    { q: 'a', k: 'x' },
  ];

  /** Request number `i`. Every tenth is bad; the others ask for a text, which must find itself. */
  async function send(i) {
    if (i % 10 === 9) {
      const reply = await get('/search', BAD_QUERIES[Math.floor(i / 10) % BAD_QUERIES.length]);
      return expect(reply).toEqual({ status: 400, error: expect.stringMatching(/^[qk] must/) });
    }
    const q = texts[(i * 7919) % texts.length];
    const { matches } = await get('/search', { q });
    expect(matches).toHaveLength(10);
    // Real texts that differ only in unknown words have one vector, and may crowd each other out.
    const found = matches.find(({ text }) => text === q) ?? matches[9];
    expect(found.score).toBeCloseTo(1, 1.5);
  }

  let sent = 0;
  async function sendMany(count) {
    for (const end = sent + count; sent < end; ) {
      await Promise.all(Array.from({ length: 10 }, () => send(sent++)));
    }
  }

  test('opens the file and answers its longest query within 50 requests', async () => {
    const q = texts
      .slice(0, 8)
      .join(' ')
      .match(/[a-z0-9]+/gi)
      .slice(0, 32)
      .join(' ');
    expect((await get('/search', { q })).matches).toHaveLength(10);
    expect(served.requests).toBeLessThanOrEqual(50);
  });

  test('fetches only the words and the texts of a query', async () => {
    served.bytes = 0;
    await send(1);
    expect(served.bytes).toBeGreaterThan(0);
    expect(served.bytes).toBeLessThan(index.length / 100);
  });

  test(
    `answers ${REQUESTS} requests, a tenth of them bad, with flat memory`,
    async () => {
      await sendMany(10);
      const before = await get('/memory');
      expect(before).toMatchObject({ tensors: 0 });
      const samples = [];
      for (let part = 0; part < 10; part++) {
        await sendMany(REQUESTS / 10);
        expect(await get('/memory')).toEqual(before);
        if (process.platform === 'linux') samples.push(allocatedBytes(workerd.pid));
      }
      if (process.env.STREW_REQUESTS) console.log(before, samples);
      for (const bytes of samples) expect(bytes).toBeLessThan(ISOLATE_BYTES);
      // V8 takes some thousands of requests to settle on the size of its heap.
      const settled = samples.filter((_, part) => (part + 1) * (REQUESTS / 10) >= 5000);
      for (const bytes of settled) expect(bytes).toBeLessThan(1.1 * settled[0]);
    },
    20 * MINUTES,
  );

  /** Replaces the file, and asks until the worker notices. */
  async function replaceFile() {
    served.version++;
    let reply = { status: 200 };
    // Rows that are in the cache need no request.
    for (let i = 1; reply.status === 200; i++) reply = await get('/search', { q: texts.at(-i) });
    expect(reply).toEqual({ status: 503, error: expect.stringMatching(/has changed/) });
  }

  test('opens the file again once it has been replaced', async () => {
    await replaceFile();
    await sendMany(10);
    expect(await get('/memory')).toMatchObject({ tensors: 0 });
  });

  test('answers the requests that were waiting, if the first opening fails', async () => {
    await replaceFile();
    served.isMissingOnce = true;
    const replies = await Promise.all(texts.slice(0, 5).map((q) => get('/search', { q })));
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 200, 200, 200, 503]);
    expect(await get('/memory')).toMatchObject({ tensors: 0 });
  });
});
