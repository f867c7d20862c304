// Each case needs a process of its own, since init succeeds only once.
import { readFileSync, renameSync } from 'node:fs';
import { serve } from '../support/server.js';
import { expected, useProject } from './support/project.js';
import { describeSlow } from './support/slow.js';

const fixture = useProject();
const WASM = 'node_modules/strew/dist/strew.wasm';
const THREADED_WASM = 'node_modules/strew/dist/strew-threads.wasm';

let server;
beforeAll(async () => {
  const send = (type, body) => (_, response) => response.setHeader('Content-Type', type).end(body);
  server = await serve({
    folder: fixture.project.folder,
    routes: {
      '/as-text.wasm': send('text/plain', readFileSync(fixture.project.path(WASM))),
      '/page.wasm': send('text/html', '<!doctype html><title>Home</title>'),
      '/stalled.wasm': (_, response) => response.write('\0asm'),
    },
  });
});
afterAll(() => server.close());

/** Runs `body` with `attempt(options)`, which gives the job's result or the error. */
const withAttempt = (body) =>
  fixture.project.evaluate(`
    const fs = await import('node:fs');
    const vm = await import('node:vm');
    const [strew, io] = [await import('strew'), await import('strew/io')];
    const { job } = await import('./job.js');
    const bytes = new Uint8Array(fs.readFileSync('${WASM}'));
    const server = '${server.url}';
    const attempt = (options) =>
      job(strew, io, options).catch(({ name, code, message }) => ({ name, code, message }));
    ${body}`);

const initError = (pattern) => ({
  name: 'StrewError',
  code: 'init',
  message: expect.stringMatching(pattern),
});

async function without(file, body) {
  const path = fixture.project.path(file);
  renameSync(path, `${path}.away`);
  try {
    return await body();
  } finally {
    renameSync(`${path}.away`, path);
  }
}

test.each([
  ['a path', `'${WASM}'`],
  ['a file URL', `new URL(import.meta.resolve('strew/strew.wasm'))`],
  ['an HTTP URL', `server + '/${WASM}'`],
  ['a URL served with the wrong MIME type', `server + '/as-text.wasm'`],
  ['an ArrayBuffer', 'bytes.buffer'],
  [
    'a view into a larger buffer',
    'new DataView(new Uint8Array([9, ...bytes, 9]).buffer, 1, bytes.length)',
  ],
  ["another realm's buffer", `vm.runInNewContext('new Uint8Array(bytes).buffer', { bytes })`],
  ['a compiled module', 'await WebAssembly.compile(bytes)'],
])('the wasm option takes %s', async (_, wasm) => {
  expect(await withAttempt(`return attempt({ wasm: ${wasm} });`)).toEqual(expected());
});

test.each([
  ['a missing file', `'absent.wasm'`, /could not read absent\.wasm.*init\(\{ wasm \}\)/],
  ['a 404', `server + '/absent.wasm'`, /could not fetch .*absent\.wasm \(HTTP 404\)\. Serve/],
  ['an HTML page', `server + '/page.wasm'`, /is an HTML page, not WebAssembly\. Serve/],
  ['a truncated module', 'bytes.subarray(0, 5000)', /did not compile.*file is whole/],
  ['some other module', 'bytes.subarray(0, 8)', /did not start.*same release/],
  ['an empty buffer', 'new ArrayBuffer(0)', /holds no module/],
])('%s is an init error, after which init can be retried', async (_, wasm, message) => {
  const results = await withAttempt(`return [await attempt({ wasm: ${wasm} }), await attempt()];`);
  expect(results).toEqual([initError(message), expected()]);
});

test("the package's own .wasm missing is an init error", async () => {
  const result = await without(WASM, () =>
    fixture.project.evaluate(`
      const { init } = await import('strew');
      return init().catch(({ name, code, message }) => ({ name, code, message }));`),
  );
  expect(result).toEqual(initError(/could not read .*strew\.wasm.*Reinstall/));
});

test.each([
  ['SIMD', 'WebAssembly.validate = () => false;'],
  ['WebAssembly', 'delete globalThis.WebAssembly;'],
])('a host without %s is told what to use', async (_, disable) => {
  const result = await withAttempt(`${disable} return attempt();`);
  expect(result).toEqual(initError(/no WebAssembly SIMD\. Use Chrome/));
});

describe('threads', () => {
  const twoThenAuto = `return [await attempt({ threads: 2 }), await attempt({ threads: 'auto' })];`;

  test('come from the wasm option if it is the threaded module', async () => {
    const result = await withAttempt(`return attempt({ wasm: '${THREADED_WASM}', threads: 2 });`);
    expect(result).toEqual(expected(2));
  });

  test('cannot come from the single-threaded module', async () => {
    const results = await withAttempt(`return [
      await attempt({ wasm: bytes, threads: 2 }), await attempt({ wasm: bytes, threads: 'auto' })];`);
    expect(results).toEqual([initError(/Pass strew\/strew-threads\.wasm/), expected()]);
  });

  test("without shared memory a count is an error, and 'auto' falls back", async () => {
    const results = await withAttempt(`delete globalThis.SharedArrayBuffer; ${twoThenAuto}`);
    expect(results).toEqual([initError(/Cross-Origin-Opener-Policy/), expected()]);
  });

  /** As iOS does when it has too little address space. */
  const refusingOver = (mebibytes) => `
    WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
      construct(Memory, [limits]) {
        if (limits.maximum > ${mebibytes} * 16) throw new RangeError('Out of memory');
        return new Memory(limits);
      },
    });`;

  test('run in the largest memory that the host allows, and fail cleanly at its end', async () => {
    const results = await withAttempt(`${refusingOver(600)}
      await strew.init({ threads: 2 });
      const growTo = (mebibytes) =>
        strew.init({ initialMemoryBytes: mebibytes * 2 ** 20 }).then(() => 'grown', ({ code }) => code);
      const tooLarge = await (async () => strew.zeros([2 ** 27]))().catch(({ code }) => code);
      return [tooLarge, await growTo(520), await growTo(400), await attempt()];`);
    expect(results).toEqual(['memory', 'memory', 'grown', expected(2)]);
  });

  test("where every memory is refused a count is an error, and 'auto' falls back", async () => {
    const results = await withAttempt(`${refusingOver(100)} ${twoThenAuto}`);
    expect(results).toEqual([initError(/refused even 256 MiB \(Out of memory\)/), expected()]);
  });

  test('are not blamed on the headers in a page that is not secure', async () => {
    const results = await withAttempt(`
      delete globalThis.SharedArrayBuffer;
      globalThis.isSecureContext = false;
      ${twoThenAuto}`);
    expect(results).toEqual([initError(/secure context\. Serve the page over HTTPS/), expected()]);
  });

  test("without the worker's script a count is an error, and 'auto' falls back", async () => {
    const script = 'node_modules/strew/dist/node/strew-worker.js';
    const results = await without(script, () => withAttempt(twoThenAuto));
    expect(results).toEqual([initError(/could not start 2 threads/), expected()]);
  });
});

describeSlow('a download that stalls', () => {
  test('is an init error', async () => {
    const result = await withAttempt(`return attempt({ wasm: server + '/stalled.wasm' });`);
    expect(result).toEqual(initError(/could not fetch .*no data for/));
  });
});
