// What does not depend on a server; ranges.test.js has the rest.
import {
  appendFileSync,
  mkdtempSync,
  openAsBlob,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { open as openHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { arange, gather, init, memory, reshape, scope, tensor, zeros } from 'strew';
import { openSafetensors, readSafetensors, writeSafetensors } from 'strew/io';
import { DTYPES } from '../reference/dtypes.js';
import { toTensor } from '../support/device.js';
import { Draw, seededChoices } from '../support/draw.js';
import { expectError, expectTensor, toPlain } from '../support/expect.js';
import { bytesOf, entry, npy, safetensors } from './files.js';
import { rangeOf } from './range-server.js';

beforeAll(() => init());

/** Opens `bytes` through a function, and lists in `asked` the ranges read after that. */
async function open(bytes, options) {
  const asked = [];
  const source = async (start, end) => asked.push([start, end]) && bytes.subarray(start, end);
  const file = await openSafetensors(source, options);
  asked.length = 0;
  return { file, asked };
}

async function expectRejection(call, code, message) {
  const before = memory().tensors;
  await expect(call()).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  expect(memory().tensors).toBeLessThanOrEqual(before);
}

const tableFile = (rows, width) =>
  scope(() => writeSafetensors({ table: reshape(arange(rows * width), [rows, width]) }));

test.each([[[5]], [[5, 0]], [[5, 2, 3]]])(
  'reads and gathers every dtype in shape %j',
  async (shape) => {
    const draw = new Draw(seededChoices(2), {});
    const tables = DTYPES.map((dtype) => [
      dtype,
      toTensor({ tensor }, draw.tensor(dtype, shape, 'extreme')),
    ]);
    const file = await openSafetensors(new Blob([writeSafetensors(Object.fromEntries(tables))]));
    for (const [dtype, table] of tables) {
      expect(file.tensors[dtype]).toEqual({ dtype, shape });
      expect(toPlain(await file.read(dtype))).toEqual(toPlain(table));
      for (const ids of [
        3,
        [],
        [
          [4, 0],
          [4, 2],
        ],
        BigUint64Array.of(1n),
        tensor(Int8Array.of(2, 1)),
      ]) {
        expect(toPlain(await file.gather(dtype, ids))).toEqual(toPlain(gather(table, ids)));
      }
    }
  },
);

test.each([undefined, 'fromEnd', 'clamp', 'edge', 'skip'])(
  'follows gather under bounds %s',
  async (bounds) => {
    const outcome = (call) => call().then(toPlain, ({ code, message }) => ({ code, message }));
    for (const rows of [0, 3]) {
      const bytes = scope(() =>
        writeSafetensors({ table: rows ? [[1], [2], [3]] : zeros([0, 1]) }),
      );
      const [{ file }, { table }] = [await open(bytes), readSafetensors(bytes)];
      for (const id of [-(2n ** 63n), -4, -3, -1, 2, 3, 2 ** 32, 0.5, true]) {
        expect(await outcome(() => file.gather('table', [id, id], { bounds }))).toEqual(
          await outcome(async () => gather(table, [id, id], { bounds })),
        );
      }
    }
  },
);

test('gives a skipped id the fill', async () => {
  const { file } = await open(scope(() => writeSafetensors({ table: [[1n, 2n, 3n]] })));
  const options = { bounds: 'skip', fill: -(2n ** 62n) - 1n };
  const skipped = Array(3).fill(options.fill);
  const rows = await file.gather('table', [-1, 0, 1], options);
  expect(rows.toArray()).toEqual([skipped, [1n, 2n, 3n], skipped]);
  await expectRejection(() => file.gather('table', [0], { fill: 0.5 }), 'dtype', /fill/);
});

test('widens bfloat16, tidies bools, and passes over what no tensor can hold', async () => {
  const header = {
    __metadata__: { text: 'größe', other: [1, null] },
    wide: entry('BF16', [2, 1], 0, 4),
    flags: entry('BOOL', [2], 4, 6),
    tiny: entry('F8_E4M3', [1], 6, 7),
  };
  const { file } = await open(
    safetensors(header, [...bytesOf(Uint16Array.of(0x3fc0, 0xc000)), 0, 7, 1]),
  );
  expect(file.metadata).toEqual({ text: 'größe', other: '[1,null]' });
  expect(Object.keys(file.tensors)).toEqual(['wide', 'flags']);
  expectTensor(await file.gather('wide', [1, 0]), [[-2], [1.5]], 'float32');
  expect([...(await file.read('flags')).data()]).toEqual([0, 1]);
  await expectRejection(() => file.read('tiny'), 'format', /"tiny": unsupported dtype/);
});

test('gathers from a file far larger than the heap, and refuses to read it before any request', async () => {
  const [rows, width] = [2 ** 31 - 1, 64];
  const head = safetensors({ table: entry('F64', [rows, width], 0, 8 * rows * width) });
  const file = await openSafetensors((start, end) =>
    start < head.length
      ? head.subarray(start, end)
      : new Float64Array((end - start) / 8).map((_, i) => (start - head.length) / 8 + i),
  );
  expect((await file.gather('table', [rows - 1])).data().at(-1)).toBe(rows * width - 1);
  await expectRejection(() => file.read('table'), 'memory', /^read: "table"/);
});

describe('the cache', () => {
  test('keeps the most recent rows that fit in cacheBytes', async () => {
    const { file, asked } = await open(tableFile(10, 4), { cacheBytes: 3 * 16 });
    const fetched = [];
    for (const id of [0, 1, 2, 0, 3, 0, 2, 1]) {
      expectTensor(
        await file.gather('table', id),
        [0, 1, 2, 3].map((i) => 4 * id + i),
      );
      if (asked.splice(0).length > 0) fetched.push(id);
    }
    expect(fetched).toEqual([0, 1, 2, 3, 1]);
  });

  test('limits narrow rows by their number', async () => {
    const { file, asked } = await open(tableFile(5000, 1), { cacheBytes: 20_000 });
    await file.gather('table', arange(5000));
    expectTensor(await file.gather('table', [5000 - 4096]), [[904]]);
    expect(asked).toHaveLength(1);
    await file.gather('table', [0]);
    expect(asked).toHaveLength(2);
  });

  test.each([
    ['at once', (fill) => fill()],
    ['in a promise', async (fill) => fill()],
    ['after a wait', (fill) => new Promise((resolve) => setTimeout(resolve)).then(fill)],
  ])('is safe from a source that reuses its buffer, and gives it %s', async (_, give) => {
    const [bytes, buffer] = [tableFile(20_000, 1), new Uint8Array(1000)];
    const file = await openSafetensors((start, end) =>
      give(() => {
        buffer.set(bytes.subarray(start, end));
        return buffer.subarray(0, end - start);
      }),
    );
    const ids = [7, 19_000, 9000, 7];
    expectTensor(
      await file.gather('table', ids),
      ids.map((id) => [id]),
    );
  });
});

test('no request is larger than 4 MiB', async () => {
  const { file, asked } = await open(tableFile(1100, 1024));
  expect((await file.gather('table', arange(1100))).data().at(-1)).toBe(1100 * 1024 - 1);
  expect(asked.map(([start, end]) => end - start)).toEqual([2 ** 22, 76 * 4096]);
});

test('takes the ids at once, and outlives the scope that it starts in', async () => {
  const { file } = await open(tableFile(3, 1));
  const calls = [];
  scope(() => void calls.push(file.gather('table', tensor(Int32Array.of(2))), file.read('table')));
  expect((await Promise.all(calls)).map((t) => t.toArray())).toEqual([[[2]], [[0], [1], [2]]]);
});

test('a File that changes on disk is an error', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'strew-'));
  try {
    const path = join(folder, 'table.safetensors');
    writeFileSync(path, tableFile(3, 1));
    const file = await openSafetensors(await openAsBlob(path));
    writeFileSync(path, tableFile(4, 1));
    await expectRejection(() => file.gather('table', [1]), 'format', /may have changed/);
  } finally {
    rmSync(folder, { recursive: true });
  }
});

test("a file of over 4 GiB is read through a FileHandle, and openAsBlob's limit is named", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'strew-'));
  try {
    const path = join(folder, 'sparse.safetensors');
    const head = safetensors({ table: entry('U8', [5 * 2 ** 20, 1024], 0, 5 * 2 ** 30) });
    writeFileSync(path, head);
    truncateSync(path, head.length + 5 * 2 ** 30 - 1024);
    appendFileSync(path, new Uint8Array(1024).fill(7));

    const handle = await openHandle(path);
    const file = await openSafetensors(async (start, end) => {
      const buffer = new Uint8Array(end - start);
      return buffer.subarray(0, (await handle.read({ buffer, position: start })).bytesRead);
    });
    const lastRow = await file.gather('table', [5 * 2 ** 20 - 1]).finally(() => handle.close());
    expect(lastRow.data()).toEqual(new Uint8Array(1024).fill(7));
    lastRow.dispose();

    const blob = await openAsBlob(path);
    if (blob.size > 2 ** 32) {
      expect((await openSafetensors(blob)).tensors.table.shape).toEqual([5 * 2 ** 20, 1024]);
    } else {
      await expectRejection(() => openSafetensors(blob), 'format', /openAsBlob cannot.*FileHandle/);
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
});

test('a function that waits while it refills one buffer is called in turn', async () => {
  const bytes = tableFile(10, 5000);
  const buffer = new Uint8Array(bytes.length);
  const mine = new Error('mine');
  const file = await openSafetensors(async (start, end) => {
    if (end === bytes.length) throw mine;
    buffer.set(bytes.subarray(start, end));
    await new Promise((resolve) => setTimeout(resolve));
    return buffer.subarray(0, end - start);
  });
  const firstsOf = async (ids) =>
    (await file.gather('table', ids)).toArray().map(([first]) => first);
  await expect(firstsOf([9])).rejects.toBe(mine);
  expect(await Promise.all([firstsOf([0, 2, 4]), firstsOf([7])])).toEqual([
    [0, 10_000, 20_000],
    [35_000],
  ]);
});

test.each([
  ['views of the file', (part) => part],
  ['new arrays', (part) => part.slice()],
])('calls to a function that gives %s overlap', async (_, give) => {
  const bytes = tableFile(10, 5000);
  let [open, mostOpen] = [0, 0];
  const file = await openSafetensors(async (start, end) => {
    mostOpen = Math.max(mostOpen, ++open);
    await new Promise((resolve) => setTimeout(resolve));
    open--;
    return give(bytes.subarray(start, end));
  });
  await file.gather('table', [0, 2, 4]);
  expect(mostOpen).toBe(3);
});

test('a function that hangs is given up, and one that throws is heard', async () => {
  let told;
  const hanging = (_start, _end, signal) =>
    new Promise(() => {
      told = signal;
    });
  await expectRejection(() => openSafetensors(hanging, { timeoutMs: 5 }), 'format', /nothing came/);
  expect(told.aborted).toBe(true);
  const mine = new Error('mine');
  await expect(openSafetensors(() => Promise.reject(mine))).rejects.toBe(mine);
});

test.each([
  ['an empty file', () => new Uint8Array(), /it is empty/],
  ['an error page', () => Buffer.from('<!doctype html><title>404</title>'), /an HTML or XML page/],
  ['an .npy file', () => npy('|u1', [1], [1]), /use readNpy/],
  ['a cut header', () => tableFile(2, 2).subarray(0, 20), /truncated.*the header needs/],
  ['cut data', () => tableFile(2, 2).subarray(0, -1), /truncated.*"table" needs 16/],
  ['a false shape', () => safetensors({ x: entry('U8', [3], 0, 1) }, [0]), /span 1/],
  [
    'vast metadata',
    () => safetensors(`{"__metadata__":{${'"":"",'.repeat(1e5)}"":""}}`),
    /more than 100000/,
  ],
])('refuses %s', (_, bytes, message) =>
  expectRejection(() => openSafetensors(new Blob([bytes()])), 'format', message),
);

test('refuses bad arguments', async () => {
  const bytes = scope(() => writeSafetensors({ table: [1, 2], lone: 1 }));
  const blob = new Blob([bytes]);
  for (const [source, options, message] of [
    [bytes, {}, /use readSafetensors/],
    [null, {}, /source is null/],
    ['./table.safetensors', {}, /openAsBlob/],
    [(start, end) => bytes.subarray(start, end + 1), {}, /end is exclusive/],
    [() => 'text', {}, /source's result/],
    [blob, { cacheBytes: -1 }, /cacheBytes is -1/],
    [blob, { timeoutMs: NaN }, /timeoutMs is NaN/],
    [blob, { maxRequests: 0 }, /maxRequests is 0/],
    [blob, { signal: {} }, /AbortSignal/],
    [blob, { fetch: 1 }, /fetch is 1/],
    [blob, { immutable: 1 }, /immutable is 1/],
    [blob, { cache: 1 }, /unknown option/],
  ]) {
    await expectRejection(() => openSafetensors(source, options), 'argument', message);
  }
  const { file, asked } = await open(bytes.subarray(0, -1));
  await expectRejection(() => file.read('toString'), 'argument', /no tensor named "toString"/);
  await expectRejection(() => file.gather([0]), 'argument', /name is an array/);
  await expectRejection(() => file.gather('table', [0], { bounds: 'wrap' }), 'argument', /wrap/);
  await expectRejection(() => file.gather('lone', [0]), 'shape', /rank 0/);
  await expectRejection(() => file.gather('table', [0], { axis: 1 }), 'argument', /axis/);
  await expect(file.read('table', { signal: AbortSignal.abort('no') })).rejects.toBe('no');
  expect(asked).toEqual([]);
  await expectRejection(() => file.read('lone'), 'format', /truncated/);
});

describe('a later reply', () => {
  const [MONDAY, TUESDAY] = [6, 7].map((day) => new Date(Date.UTC(2020, 0, day)).toUTCString());
  const marks = (ETag, date) => ({ ...(ETag && { ETag }), ...(date && { 'Last-Modified': date }) });

  async function gatherAfter(first, later, immutable) {
    const bytes = tableFile(4, 1);
    let present = first;
    const fetch = async (_, { headers: { Range } }) => {
      const { headers, body } = rangeOf(bytes, { headers: { range: Range } });
      return new Response(body, { status: 206, headers: { ...headers, ...present } });
    };
    const file = await openSafetensors('http://localhost/table', { fetch, immutable });
    present = later;
    return file.gather('table', [3]);
  }

  test.each([
    [marks('"a"', MONDAY), marks('"a"', TUESDAY)],
    [marks('"a"', MONDAY), marks(undefined, MONDAY)],
    [marks('W/"a"', MONDAY), marks('"a"', MONDAY)],
  ])('after %j is of the same file with %j', async (first, later) => {
    expectTensor(await gatherAfter(first, later), [[3]]);
  });

  test.each([
    [marks('W/"a"', MONDAY), marks('W/"a"', TUESDAY)],
    [marks('"a"'), marks()],
    [marks(undefined, MONDAY), marks('"a"')],
  ])('after %j is of another with %j', (first, later) =>
    expect(gatherAfter(first, later)).rejects.toThrow('has changed'),
  );

  test('needs no marks if the file is immutable, but is still held to those that it has', async () => {
    expectTensor(await gatherAfter(marks(), marks('"a"', MONDAY), true), [[3]]);
    await expect(gatherAfter(marks('"a"'), marks('"b"'), true)).rejects.toThrow('has changed');
    await expectRejection(() => gatherAfter({ ETag: '' }, marks()), 'format', /immutable: true/);
  });
});

test('a blob: URL needs no ETag', async () => {
  const bytes = tableFile(4, 1);
  // Node 20's own fetch cuts a range of such a URL short by a byte.
  const fetch = async (_, { headers: { Range } }) => {
    const { headers, body } = rangeOf(bytes, { headers: { range: Range } });
    return new Response(body, { status: 206, headers });
  };
  const file = await openSafetensors('blob:http://localhost/table', { fetch });
  expectTensor(await file.gather('table', [3]), [[3]]);
});

test('a name is written only if it can be read back', async () => {
  const longest = `${'é'.repeat(8191)}k`;
  const { file } = await open(writeSafetensors({ [longest]: 1 }, { metadata: { [longest]: 'v' } }));
  expect([Object.keys(file.tensors), file.metadata[longest]]).toEqual([[longest], 'v']);
  const name = `${longest}k`;
  expectError(() => writeSafetensors({ [name]: 1 }), 'argument', '16384 bytes');
  expectError(() => writeSafetensors({}, { metadata: { [name]: 'v' } }), 'argument', '16384 bytes');
});
