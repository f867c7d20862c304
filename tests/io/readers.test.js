// What holds for all three readers.

import { runInNewContext } from 'node:vm';
import { init, memory, StrewError, scope } from 'strew';
import { readNpy, readNpz, readSafetensors } from 'strew/io';
import { sizeOf } from '../reference/plain.js';
import { parseCases } from '../support/cases.js';
import { SEED, seededChoices } from '../support/draw.js';
import { expectError, expectTensor, toPlain } from '../support/expect.js';
import { describeShared, readShared } from '../support/shared.js';
import { asZip64, bytesOf, entry, npy, safetensors, text, zip } from './files.js';

beforeAll(() => init());

const VALUES = [1.5, -2, 3, 4, 5, 6];
const DATA = bytesOf(Float64Array.from(VALUES));
const ARRAY = npy('<f8', [6], DATA);
const GRID = npy('>i4', [2, 3, 2], DATA, { fortran: true, version: 2 });

/** The first sample of each holds VALUES under the name x. */
const READERS = [
  { name: 'readNpy', read: (bytes) => ({ x: readNpy(bytes) }), samples: [ARRAY, GRID] },
  {
    name: 'readNpz',
    read: readNpz,
    isChecksummed: true,
    samples: [
      zip({ 'x.npy': ARRAY, 'y.npy': GRID }),
      zip({ 'x.npy': ARRAY, 'y.npy': GRID }, 0),
      asZip64(zip({ 'x.npy': ARRAY })),
    ],
  },
  {
    name: 'readSafetensors',
    read: readSafetensors,
    samples: [
      safetensors({ x: entry('F64', [6], 0, 48) }, DATA),
      safetensors({ a: entry('BF16', [2, 4], 0, 16), b: entry('BOOL', [32], 16, 48) }, DATA),
    ],
  },
];

const TOKENS = ['0', '-1', '9', '2147483648', '1e99', ',', '(', ')', '[', ']', '"', "'", 'null'];
const WORDS = [0, 1, 0x7fffffff, 0x80000000, 0xffff, 0xffffffff];

/** One to three changes of the kinds that break lengths, offsets and headers. */
function mutate(original, int) {
  let file = Buffer.from(original);
  for (let changes = int(1, 3); changes > 0 && file.length > 4; changes--) {
    const at = int(0, file.length - 4);
    const splice = (removed, inserted) =>
      Buffer.concat([file.subarray(0, at), inserted, file.subarray(at + removed)]);
    const token = text(TOKENS[int(0, TOKENS.length - 1)]);
    const other = int(0, file.length - 1);
    file = [
      () => splice(1, Buffer.of(file[at] ^ (1 << int(0, 7)))),
      () => splice(1, Buffer.of(int(0, 255))),
      () => splice(4, bytesOf(Uint32Array.of(WORDS[int(0, WORDS.length - 1)]))),
      () => splice(token.length, token),
      () => splice(int(0, 8), token),
      () => splice(8, file.subarray(other, other + 8)),
    ][int(0, 5)]();
  }
  return file;
}

const MUTATIONS = Number(process.env.STREW_FUZZ_RUNS ?? 4000);

describe.each(READERS)('$name', ({ name, read, samples, isChecksummed }) => {
  const [file] = samples;

  test('takes a buffer or any view, at any alignment and from any realm', () => {
    const exact = () => Uint8Array.from(file).buffer;
    const shared = new Uint8Array(new SharedArrayBuffer(file.length));
    shared.set(file);
    const inputs = [exact(), shared, runInNewContext('Uint8Array.from(file).buffer', { file })];
    for (let offset = 1; offset < 8; offset++) {
      const padded = Uint8Array.from([...Array(offset).fill(9), ...file, 9]);
      inputs.push(padded.subarray(offset, -1), new DataView(padded.buffer, offset, file.length));
    }
    for (const input of inputs) expectTensor(read(input).x, VALUES, 'float64');
  });

  test('refuses what is not bytes', () => {
    for (const input of ['table.npy', undefined, [1, 2], Promise.resolve(file), new Blob([file])]) {
      expectError(() => read(input), 'argument', `${name}: bytes must be an ArrayBuffer`);
    }
    const view = new Uint8Array(8);
    structuredClone(view.buffer, { transfer: [view.buffer] });
    for (const input of [view, view.buffer]) expectError(() => read(input), 'argument', /detached/);
  });

  test.each([
    ['', /it is empty/],
    ['<!DOCTYPE html><title>404</title>', /HTML/],
    ['\n  <html><body>Bad gateway</body></html>', /HTML/],
    ['<?xml version="1.0"?><Error>AccessDenied</Error>', /XML/],
    ['{"error": "Invalid credentials"}', /JSON/],
    ['version https://git-lfs.github.com/spec/v1\n', /Git LFS pointer/],
    ['Entry not found', /starts with "Entry not found"/],
  ])('says what %j is instead', (content, message) => {
    expectError(() => read(text(content)), 'format', `${name}: this is not`, message);
  });

  test('points to the right reader for the other formats', () => {
    for (const other of READERS.filter((reader) => reader.name !== name)) {
      expectError(() => read(other.samples[0]), 'format', `use ${other.name}`);
    }
  });

  test('says that a file is truncated, wherever it was cut', () => {
    for (let length = 2; length < file.length; length++) {
      expectError(() => read(file.subarray(0, length)), 'format', /truncated/);
    }
  });

  test('reads a mutated file or gives a format error, and keeps no memory', () => {
    const int = seededChoices(SEED);
    const contents = (bytes) => scope(() => Object.values(read(bytes)).map(toPlain));
    const originals = samples.map(contents);
    const before = memory();
    let refused = 0;
    for (let run = 0; run < MUTATIONS; run++) {
      const mutated = mutate(samples[run % samples.length], int);
      try {
        const tensors = contents(mutated);
        if (isChecksummed) expect(tensors).toEqual(originals[run % samples.length]);
        for (const { shape, data } of tensors) expect(data).toHaveLength(sizeOf(shape));
      } catch (cause) {
        if (!(cause instanceof StrewError && cause.code === 'format')) {
          throw new Error(`${name} failed on ${mutated.toString('hex')}`, { cause });
        }
        refused++;
      }
    }
    expect(memory()).toEqual(before);
    expect(refused).toBeGreaterThan(MUTATIONS / 2);
    expect(refused).toBeLessThan(MUTATIONS);
  });
});

describeShared('data/files', 'files saved by NumPy and safetensors', () => {
  const [expected] = parseCases(readShared('data/files/expected.json').toString());

  test.each(Object.entries(expected))('%s', (name, contents) => {
    const bytes = readShared('data/files', name);
    if (contents === 'format') {
      expectError(() => readNpy(bytes), 'format');
    } else if (name.endsWith('.npy')) {
      expect(toPlain(readNpy(bytes))).toEqual(contents);
    } else {
      const tensors = name.endsWith('.npz') ? readNpz(bytes) : readSafetensors(bytes);
      const plains = Object.entries(tensors).map(([key, t]) => [key, toPlain(t)]);
      expect(Object.fromEntries(plains)).toEqual(contents);
    }
  });
});
