import fc from 'fast-check';
import { init, memory, tensor } from 'strew';
import { openSafetensors, readSafetensors, writeSafetensors } from 'strew/io';
import { bitsOf, DTYPES } from '../reference/dtypes.js';
import { runNode } from '../support/child.js';
import { assertIdentical } from '../support/compare.js';
import { toTensor } from '../support/device.js';
import { Draw, seededChoices } from '../support/draw.js';
import { expectError, expectTensor, toPlain } from '../support/expect.js';
import { bytesOf, entry, safetensors } from './files.js';

beforeAll(() => init());

describe('readSafetensors', () => {
  test('reads bfloat16 as float32', () => {
    const data = bytesOf(Uint16Array.of(0x3fc0, 0xc000, 0x7f80, 0x7fc0, 0x8000));
    const { x } = readSafetensors(safetensors({ x: entry('BF16', [5], 0, 10) }, data));
    expectTensor(x, [1.5, -2, Infinity, NaN, -0], 'float32');
  });

  test.each([' ', '\n', '\t', '\r\n', ' '.repeat(1000)])(
    'reads a header within whitespace %#',
    (pad) => {
      const header = JSON.stringify({ __metadata__: null, x: entry('U8', [2], 0, 2) });
      const file = safetensors(pad + header + pad, [4, 5]);
      expectTensor(readSafetensors(file).x, [4, 5], 'uint8');
      expectError(() => readSafetensors(file.subarray(0, 9)), 'format', /truncated/);
    },
  );

  test('takes no bracket, colon or length of text in the metadata for structure', () => {
    const config = '"[{\\:'.repeat(10_000);
    const file = safetensors({ __metadata__: { config }, x: entry('U8', [2], 0, 2) }, [4, 5]);
    expectTensor(readSafetensors(file).x, [4, 5]);
  });

  test('takes as JSON just what JSON.parse does', () => {
    const pieces = [
      ...'{}[]:,"\\ \n-+.01e',
      '"a"',
      '"\\u00e9"',
      '"\\u12"',
      '"é\\/"',
      'true',
      'nul',
      '12.5E-3',
    ];
    const accepts = (read) => {
      try {
        return Boolean(read());
      } catch (error) {
        if (error instanceof SyntaxError || error.code === 'format') return false;
        throw error;
      }
    };
    const piece = fc.constantFrom(...pieces);
    const edited = fc
      .tuple(fc.json({ maxDepth: 3 }), fc.nat(30), piece)
      .map(([json, at, inserted]) => json.slice(0, at) + inserted + json.slice(at + 1));
    const values = fc.oneof(fc.json(), edited, fc.string({ unit: piece, maxLength: 5 }));
    const agrees = (value) => {
      const header = `{"__metadata__":[${value}]}`;
      return (
        accepts(() => readSafetensors(safetensors(header))) === accepts(() => JSON.parse(header))
      );
    };
    fc.assert(fc.property(values, agrees), { seed: 1, numRuns: 3000 });
  });

  test('reads escaped keys, spare fields and numbers in any notation', () => {
    const header =
      '{"\\u0078":{"more":[{}],"d\\u0074ype":"U8","shape":[ 2.0 ],"data_offsets":[-0,0.2e1]}}';
    expectTensor(readSafetensors(safetensors(header, [4, 5])).x, [4, 5]);
  });

  test('refuses vast headers within a small JavaScript heap', async () => {
    const script = new URL('hostile-headers.js', import.meta.url);
    const flags = ['--max-old-space-size=48'];
    expect(await runNode(script, [], { flags })).toBe('format\n'.repeat(4));
  });

  const mixed = safetensors(
    { __metadata__: { by: 'me' }, tiny: entry('F8_E4M3', [1], 2, 3), x: entry('U8', [2], 0, 2) },
    [4, 5, 6],
  );

  test('reads only the tensors in names', () => {
    const before = memory().tensors;
    const tensors = readSafetensors(mixed, { names: ['x', 'x'] });
    expect(Object.keys(tensors)).toEqual(['x']);
    expectTensor(tensors.x, [4, 5]);
    expect(memory().tensors).toBe(before + 1);
  });

  test.each([
    [{ names: ['y'] }, /no tensor named "y"; it holds "tiny", "x"/],
    [{ names: ['toString'] }, /no tensor named "toString"/],
    [{ names: 'x' }, /array of strings/],
    [{ name: ['x'] }, /name/],
  ])('refuses the options %j', (options, message) => {
    expectError(() => readSafetensors(mixed, options), 'argument', message);
  });

  const lengthOf = (length) =>
    Buffer.concat([bytesOf(BigUint64Array.of(length)), Buffer.from('{}')]);
  const twoBytes = (header) => safetensors(header, [0, 0]);
  test.each([
    ['an unsupported dtype', mixed, /"tiny": unsupported dtype "F8_E4M3"/],
    ['an inherited name as dtype', twoBytes({ x: entry('toString', [2], 0, 2) }), /unsupported/],
    ['a header past the limit', lengthOf(2n ** 63n), /9223372036854775808 bytes; the limit is/],
    ['a header past the end', lengthOf(1000n), /truncated.*needs 1000 bytes/],
    ['broken JSON', safetensors('{"x":'), /not a JSON object/],
    ['a list for a header', safetensors(' []'), /not a JSON object/],
    ['deep nesting', safetensors(`{"x":${'['.repeat(200)}`), /nests deeper than 128/],
    ['millions of lists', safetensors(`{"x":[${'[],'.repeat(8e6)}0]}`), /valid dtype, shape/],
    [
      'a vast name',
      twoBytes({ ['x'.repeat(20_000)]: entry('U8', [2], 0, 2) }),
      /name .* 20000 bytes/,
    ],
    ['a null entry', safetensors('{"x":null}'), /valid dtype, shape or data_offsets for "x"/],
    ['a negative dimension', twoBytes({ x: entry('U8', [-1, -2], 0, 2) }), /valid dtype, shape/],
    ['rank 9', twoBytes({ x: entry('I16', Array(9).fill(1), 0, 2) }), /9 axes/],
    ['a false shape', twoBytes({ x: entry('F32', [30000, 30000], 0, 2) }), /3600000000 bytes/],
    ['missing data', twoBytes({ x: entry('U8', [1e9], 0, 1e9) }), /truncated.*"x" needs/],
    ['spare data', twoBytes({ x: entry('U8', [1], 0, 1) }), /describes 1 bytes, but 2 follow/],
    [
      'a name twice',
      safetensors(`{${Array(2).fill(`"x":${JSON.stringify(entry('U8', [0], 0, 0))}`)}}`),
      /"x" twice/,
    ],
    ['a gap', twoBytes({ x: entry('U8', [1], 1, 2) }), /must follow one another/],
    ['an overlap', twoBytes({ x: entry('U8', [2], 0, 2), y: entry('U8', [2], 0, 2) }), /follow/],
  ])('refuses %s before it allocates', (_, file, message) => {
    const { heapBytes } = memory();
    expectError(() => readSafetensors(file), 'format', /^readSafetensors: /, message);
    expect(memory().heapBytes).toBe(heapBytes);
  });
});

describe('writeSafetensors', () => {
  test('writes a padded header, and the widest tensors first', () => {
    const header = JSON.stringify({ b: entry('I16', [], 0, 2), a: entry('U8', [1], 2, 3) });
    const file = writeSafetensors({ a: Uint8Array.of(9), b: tensor(-2, { dtype: 'int16' }) });
    const padded = header.padEnd(Math.ceil(header.length / 8) * 8);
    expect(Buffer.from(file)).toEqual(safetensors(padded, [254, 255, 9]));
  });

  test.each([[[]], [[0, 2]], [[3, 5]]])('round-trips every dtype in shape %j, aligned', (shape) => {
    const draw = new Draw(seededChoices(1), {});
    const plains = DTYPES.toReversed().map((dtype) => draw.tensor(dtype, shape, 'extreme'));
    const tensors = Object.fromEntries(plains.map((t) => [t.dtype, toTensor({ tensor }, t)]));
    const file = Buffer.from(writeSafetensors(tensors));

    const read = readSafetensors(file);
    const header = JSON.parse(file.subarray(8, 8 + file.readUInt32LE()));
    for (const plain of plains) {
      assertIdentical(plain.dtype, toPlain(read[plain.dtype]), plain);
      expect(header[plain.dtype].data_offsets[0] % (bitsOf(plain.dtype) / 8)).toBe(0);
    }
  });

  test('keeps awkward names as plain text', () => {
    const names = ['__proto__', 'constructor', '<img src=x>', '"\\\n', '表🙂', ''];
    const read = readSafetensors(writeSafetensors(Object.fromEntries(names.map((n, i) => [n, i]))));
    expect(Object.entries(read).map(([name, t]) => [name, t.item()])).toEqual(
      names.map((name, i) => [name, i]),
    );
    expect(read.dtype).toBeUndefined();
  });

  test('writes metadata, which must be strings', async () => {
    const metadata = Object.fromEntries([
      ['__proto__', '"表🙂"'],
      ['step', '7'],
    ]);
    const file = writeSafetensors({ x: 1 }, { metadata });
    expect((await openSafetensors(new Blob([file]))).metadata).toEqual(metadata);
    expectTensor(readSafetensors(file).x, 1);
    for (const [bad, message] of [
      [{ step: 7 }, /metadata\["step"\] is 7, but must be a string/],
      [{ step: '\ud800' }, /lone surrogate/],
      [new Map(), /plain object/],
    ]) {
      expectError(() => writeSafetensors({}, { metadata: bad }), 'argument', message);
    }
  });

  test('writes no tensors', () => {
    expect(readSafetensors(writeSafetensors({}))).toEqual({});
  });

  test('refuses what is not tensors by name', () => {
    for (const given of [tensor(1), [1], new Map([['x', 1]]), null]) {
      expectError(() => writeSafetensors(given), 'argument', /tensors by name/);
    }
    expectError(() => writeSafetensors({ __metadata__: 1 }), 'argument', /__metadata__/);
    expectError(() => writeSafetensors({ '\ud800': 1 }), 'argument', /does not allow the name/);
  });
});
