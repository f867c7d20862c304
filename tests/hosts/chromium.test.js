import { readFileSync } from 'node:fs';
import { describeWithChromium } from '../support/browser.js';
import { query, useChromium } from './support/pages.js';
import { expected, useProject } from './support/project.js';

const DIST = '/node_modules/strew/dist';
const notFound = (_, response) => response.writeHead(404).end();
const initError = (pattern) => ({ code: 'init', message: expect.stringMatching(pattern) });

describeWithChromium('Chromium, with no bundler', () => {
  const fixture = useProject();
  const { serveAndVisit } = useChromium();
  const open = ({ place = 'page', options, prepare, ...server }) =>
    serveAndVisit(
      { folder: fixture.project.folder, ...server },
      `/pages/${query(options, { in: place })}`,
      prepare,
    );

  test('a page loads only the single-threaded module, and gains no global', async () => {
    const { result, requests, errors, newGlobals } = await open({ isolated: true });
    expect({ result, errors, newGlobals }).toEqual({
      result: expected(),
      errors: [],
      newGlobals: [],
    });
    expect(requests.filter((path) => /strew-|thread|\.wasm/.test(path))).toEqual([
      `${DIST}/strew.wasm`,
    ]);
  });

  test.each(['worker', 'service worker'])('runs in a %s', async (place) => {
    expect(await open({ place })).toMatchObject({ result: expected(), errors: [] });
  });

  test.each(['page', 'worker'])('runs on threads in an isolated %s', async (place) => {
    const visit = await open({ place, isolated: true, options: { threads: 3 } });
    expect(visit).toMatchObject({ result: expected(3), errors: [], newGlobals: [] });
  });

  test("in an isolated service worker, a count names the cause and 'auto' falls back", async () => {
    const resultOn = async (threads) =>
      (await open({ place: 'service worker', isolated: true, options: { threads } })).result;
    expect(await resultOn(2)).toEqual(initError(/service worker/));
    expect(await resultOn('auto')).toEqual(expected());
  });

  test('a worker that the browser refuses to create is not blamed on the module', async () => {
    const prepare = (page) =>
      page.addInitScript(() => {
        globalThis.Worker = class {
          constructor() {
            throw new Error('from another origin');
          }
        };
      });
    expect((await open({ isolated: true, options: { threads: 2 }, prepare })).result).toEqual(
      initError(/could not start 2 threads \(from another origin\)\. Serve strew-worker\.js/),
    );
  });

  test("without isolation, a count names the headers and 'auto' falls back", async () => {
    expect((await open({ options: { threads: 2 } })).result).toEqual(
      initError(/Cross-Origin-Opener-Policy: same-origin.*Cross-Origin-Embedder-Policy/),
    );
    const visit = await open({ options: { threads: 'auto' } });
    expect(visit).toMatchObject({ result: expected(), errors: [] });
  });

  test("without the worker's script, a count is an error and 'auto' falls back", async () => {
    const server = { isolated: true, routes: { [`${DIST}/strew-worker.js`]: notFound } };
    expect((await open({ ...server, options: { threads: 2 } })).result).toEqual(
      initError(/could not start 2 threads.*strew-worker\.js/),
    );
    expect((await open({ ...server, options: { threads: 'auto' } })).result).toEqual(expected());
  });

  test.each([1, 2])("runs under 'self' and 'wasm-unsafe-eval' on %i thread(s)", async (threads) => {
    const headers = { 'Content-Security-Policy': "default-src 'self' 'wasm-unsafe-eval'" };
    const visit = await open({ headers, isolated: true, options: { threads } });
    expect(visit).toMatchObject({ result: expected(threads), errors: [] });
  });

  test('a policy that forbids wasm is told what to allow', async () => {
    const { result } = await open({ headers: { 'Content-Security-Policy': "default-src 'self'" } });
    expect(result).toEqual(initError(/Content-Security-Policy allows 'wasm-unsafe-eval'/));
  });

  test('the .wasm loads under a wrong MIME type', async () => {
    const bytes = readFileSync(fixture.project.path(`${DIST}/strew.wasm`));
    const asText = (_, response) => response.setHeader('Content-Type', 'text/plain').end(bytes);
    const routes = { [`${DIST}/strew.wasm`]: asText, [`${DIST}/strew-embedded.js`]: notFound };
    expect(await open({ routes })).toMatchObject({ result: expected(), errors: [] });
  });

  describe.each([
    ['is missing', notFound, /could not fetch .*strew\.wasm \(HTTP 404\)\. Serve/],
    ['is an HTML page', '<!doctype html>', /strew\.wasm is an HTML page, not WebAssembly\. Serve/],
  ])('where the .wasm %s', (_, route, message) => {
    const routes = { [`${DIST}/strew.wasm`]: route };

    test('a page loads the embedded copy', async () => {
      expect((await open({ routes })).result).toEqual(expected());
    });

    test('a service worker, which cannot import it, is told what to serve', async () => {
      expect((await open({ routes, place: 'service worker' })).result).toEqual(initError(message));
    });
  });
});
