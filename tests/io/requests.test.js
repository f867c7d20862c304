// How calls become requests: budgets, sharing, the bound on a file, and retries. A function or a
// stand-in for `fetch` plays the server here; ranges.test.js has real ones.
import { getEventListeners } from 'node:events';
import fc from 'fast-check';
import { arange, init, reshape, scope } from 'strew';
import { openSafetensors, writeSafetensors } from 'strew/io';
import { rangeOf } from './range-server.js';

const [ROWS, WIDTH] = [3000, 1024];
const ROW_BYTES = 4 * WIDTH;

let bytes;
beforeAll(async () => {
  await init();
  bytes = scope(() => writeSafetensors({ table: reshape(arange(ROWS * WIDTH), [ROWS, WIDTH]) }));
});

const nextTask = () => new Promise((resolve) => setTimeout(resolve));

/** The ids of the rows that a gather gives, told by each row's first and last value. */
async function idsOf(gathering) {
  const rows = await gathering;
  const values = rows.data();
  rows.dispose();
  return Array.from({ length: values.length / WIDTH }, (_, i) => {
    const [first, last] = [values[i * WIDTH], values[(i + 1) * WIDTH - 1]];
    return last === first + WIDTH - 1 ? first / WIDTH : NaN;
  });
}

/**
 * Opens the table at a URL. Once it is open, `answer` is given each sound reply, as `{ headers, body }`,
 * and the request's signal. `sizes` lists how many bytes those requests ask for.
 */
async function openUrl(answer = soundReply, options = {}) {
  const sizes = [];
  let isOpen = false;
  const fetch = async (_, { headers: { Range }, signal }) => {
    const { headers, body } = rangeOf(bytes, { headers: { range: Range } });
    const reply = { headers: { ...headers, ETag: '"1"' }, body };
    if (!isOpen) return soundReply(reply);
    sizes.push(body.length);
    return answer(reply, signal);
  };
  const file = await openSafetensors('http://localhost/t', { fetch, cacheBytes: 0, ...options });
  isOpen = true;
  return { file, sizes };
}

const soundReply = ({ headers, body }) => new Response(body, { status: 206, headers });

/** An `answer` that holds each request in `held` until that is released. */
const holdIn = (held) => (reply, signal) =>
  new Promise((resolve) => held.push({ signal, release: () => resolve(soundReply(reply)) }));

describe('maxRequests', () => {
  test('is kept to for any ids, however the replies are cut into chunks', () => {
    const chunked = (size) => (reply) => {
      const body = new ReadableStream({
        start(stream) {
          for (let at = 0; at < reply.body.length; at += size) {
            stream.enqueue(reply.body.subarray(at, at + size));
          }
          stream.close();
        },
      });
      return soundReply({ ...reply, body });
    };
    const property = fc.asyncProperty(
      fc.array(fc.nat(199), { maxLength: 40, size: 'max' }),
      fc.integer({ min: 1, max: 20 }),
      fc.constantFrom(3001, ROW_BYTES, 70_001),
      async (ids, maxRequests, chunkBytes) => {
        const { file, sizes } = await openUrl(chunked(chunkBytes));
        expect(await idsOf(file.gather('table', ids, { maxRequests }))).toEqual(ids);
        expect(sizes.length).toBeLessThanOrEqual(maxRequests);
      },
    );
    return fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test('bridges the narrowest gaps', async () => {
    const { file, sizes } = await openUrl();
    const ids = [0, 10, 1000, 1020, 2000];
    expect(await idsOf(file.gather('table', ids, { maxRequests: 3 }))).toEqual(ids);
    expect(sizes.map((size) => size / ROW_BYTES)).toEqual([11, 21, 1]);
  });

  test('spreads equal gaps evenly among the requests', async () => {
    const { file, sizes } = await openUrl();
    const ids = Array.from({ length: 12 }, (_, i) => 10 * i);
    await idsOf(file.gather('table', ids, { maxRequests: 3 }));
    expect(sizes.map((size) => size / ROW_BYTES)).toEqual([31, 31, 31]);
  });

  test('holds for a whole tensor', async () => {
    const { file, sizes } = await openUrl();
    const ids = await idsOf(file.read('table', { maxRequests: 1 }));
    expect(ids).toEqual(Array.from({ length: ROWS }, (_, i) => i));
    expect(sizes).toEqual([ROWS * ROW_BYTES]);
  });

  test('counts the calls of a function, but not the slices of a Blob', async () => {
    const sizes = [];
    const part = (start, end) => sizes.push(end - start) && bytes.subarray(start, end);
    const blob = new Blob([bytes]);
    blob.slice = (start, end) => new Blob([part(start, end)]);
    for (const [source, rows] of [
      [part, [101]],
      [blob, [1, 1]],
    ]) {
      const file = await openSafetensors(source, { maxRequests: 1 });
      sizes.length = 0;
      expect(await idsOf(file.gather('table', [0, 100]))).toEqual([0, 100]);
      expect(sizes.map((size) => size / ROW_BYTES)).toEqual(rows);
    }
  });
});

describe('calls that want the same row', () => {
  test('share a request, even if they begin at different times', async () => {
    const held = [];
    const { file } = await openUrl(holdIn(held));
    const leaver = new AbortController();
    const first = file.gather('table', [5], { signal: leaver.signal });
    await nextTask();
    const second = file.gather('table', [5]);
    leaver.abort('enough');
    await expect(first).rejects.toBe('enough');
    await nextTask();
    expect(held.map(({ signal }) => signal.aborted)).toEqual([false]);
    held[0].release();
    expect(await idsOf(second)).toEqual([5]);
  });

  test('abort it once all have left, and a later call makes another', async () => {
    const held = [];
    const { file } = await openUrl(holdIn(held));
    const leavers = new AbortController();
    const calls = [0, 1].map(() => file.gather('table', [5], { signal: leavers.signal }));
    leavers.abort();
    await Promise.allSettled(calls);
    const later = file.gather('table', [5]);
    await nextTask();
    expect(held.map(({ signal }) => signal.aborted)).toEqual([true, false]);
    held[1].release();
    expect(await idsOf(later)).toEqual([5]);
  });
});

describe('a flood of calls', () => {
  const ids = Array.from({ length: 1100 }, (_, i) => i);

  test('has 512 requests in flight, and the rest follow', async () => {
    const held = [];
    const { file } = await openUrl(holdIn(held));
    const calls = ids.map((id) => idsOf(file.gather('table', [id])));
    for (const expected of [512, 512, 76]) {
      while (held.length < expected) await nextTask();
      await nextTask();
      expect(held).toHaveLength(expected);
      for (const { release } of held.splice(0)) release();
    }
    expect((await Promise.all(calls)).flat()).toEqual(ids);
  });

  test('to a hung server does not begin a new timeout on leaving the queue', async () => {
    const { file, sizes } = await openUrl(holdIn([]), { timeoutMs: 50 });
    const calls = ids.map((id) => file.gather('table', [id]).catch(({ message }) => message));
    // No timer fires during this, so every call's time is up before the queue moves.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
    for (const message of await Promise.all(calls)) expect(message).toMatch(/nothing came for 50/);
    expect(sizes).toHaveLength(512);
  });

  test('puts one listener on a signal that all share', async () => {
    const { file } = await openUrl();
    const { signal } = new AbortController();
    const calls = ids.slice(0, 20).map((id) => idsOf(file.gather('table', [id], { signal })));
    expect(getEventListeners(signal, 'abort')).toHaveLength(1);
    await Promise.all(calls);
  });
});

test('a request that hangs times out, although later ones are answered', async () => {
  let count = 0;
  const answer = (reply) => (count++ === 0 ? new Promise(() => {}) : soundReply(reply));
  const { file } = await openUrl(answer, { timeoutMs: 300 });
  let failure;
  file.gather('table', [0]).catch((error) => {
    failure = error;
  });
  while (!failure) await idsOf(file.gather('table', [1])).then(nextTask, () => {});
  expect(failure.message).toMatch(/nothing came for 300 ms/);
});

describe('a retry', () => {
  const failing = (status, headers) => () => new Response(null, { status, headers });

  test.each([
    [{ 'Retry-After': '90' }],
    [{ 'Retry-After': 'Mon, 06 Jan 2020 00:01:30 GMT', Date: 'Mon, 06 Jan 2020 00:00:00 GMT' }],
    [{ RateLimit: '"resolvers";r=0;t=90' }],
  ])('is not waited for if %j puts it past timeoutMs', async (headers) => {
    const { file, sizes } = await openUrl(failing(429, headers));
    await expect(file.gather('table', [0])).rejects.toThrow('429; the next try is due in 90000 ms');
    expect(sizes).toHaveLength(1);
  });

  test.each([
    [408, {}],
    [500, { 'Retry-After': 'soon' }],
    [502, { 'Retry-After': 'Mon, 06 Jan 2020 00:00:00 GMT' }],
    [504, { RateLimit: '"resolvers";r=2997;t=213' }],
  ])('follows HTTP %i with %j', async (status, headers) => {
    const answers = [failing(status, headers), soundReply];
    const { file } = await openUrl((reply) => answers.shift()(reply));
    expect(await idsOf(file.gather('table', [3]))).toEqual([3]);
  });

  test.each([401, 403, 404])('does not follow HTTP %i', async (status) => {
    const { file, sizes } = await openUrl(failing(status));
    await expect(file.gather('table', [0])).rejects.toThrow(`HTTP ${status}`);
    expect(sizes).toHaveLength(1);
  });

  test('is called off by a signal', async () => {
    const { file, sizes } = await openUrl(failing(503));
    const controller = new AbortController();
    const call = file.gather('table', [0], { signal: controller.signal });
    await nextTask();
    controller.abort('enough');
    await expect(call).rejects.toBe('enough');
    await new Promise((resolve) => setTimeout(resolve, 250));
    expect(sizes).toHaveLength(1);
  });
});

describe('a reply without Content-Range', () => {
  const DATE = { 'Last-Modified': 'Mon, 06 Jan 2020 00:00:00 GMT' };

  function openHidden(file, change = (body) => body) {
    const fetch = async (_, { headers: { Range } }) => {
      const { body } = rangeOf(file, { headers: { range: Range } });
      const headers = { ...DATE, 'Content-Length': body.length };
      return soundReply({ headers, body: body.length === ROW_BYTES ? change(body) : body });
    };
    return openSafetensors('http://localhost/t', { fetch, maxRequests: 1 });
  }

  test('shows a truncated file when its end is read', async () => {
    const file = await openHidden(bytes.subarray(0, -1));
    expect(await idsOf(file.gather('table', [ROWS - 2]))).toEqual([ROWS - 2]);
    await expect(file.gather('table', [ROWS - 1])).rejects.toThrow('the file is truncated');
  });

  test.each([
    ['cut its reply short', (body) => body.subarray(1)],
    ['sent more than', () => bytes],
  ])('is refused if the server %s', async (message, change) => {
    const file = await openHidden(bytes, change);
    await expect(file.gather('table', [1])).rejects.toThrow(message);
  });
});
