import { beforeAll, test } from '@jest/globals';
import { init } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { expectError, expectNoLeak, expectTensor } from '../support/expect.js';
import { model, node, tensorProto } from './writer.js';

beforeAll(() => init());

const file = new Uint8Array(Float32Array.of(1, 2, 3, 4).buffer);

const external = (name, dims, place) =>
  tensorProto(
    name,
    'float32',
    dims,
    ...Object.entries({ location: 'a.data', ...place }).map(([key, value]) => [
      13,
      [
        [1, key],
        [2, value],
      ],
    ]),
    [14, 1],
  );
const lone = (dims, place) => model({ initializers: [external('y', dims, place)] });
const resultOf = (bytes, externalData) => loadOnnx(bytes, { externalData }).compile().run({}).y;

test('a tensor is read from its range of the file that it names', () => {
  expectNoLeak(() => {
    expectTensor(resultOf(lone([4]), { 'a.data': file.buffer }), [1, 2, 3, 4]);
    expectTensor(resultOf(lone([2], { offset: '8' }), new Map([['a.data', file]])), [3, 4]);
    const unaligned = Uint8Array.of(0, ...file).subarray(1);
    expectTensor(resultOf(lone([1], { offset: '4', length: '4' }), { 'a.data': unaligned }), [2]);
    expectTensor(resultOf(lone([1], { offset: '4', length: '0' }), { 'a.data': unaligned }), [2]);
    const constant = node('Constant', [], 'y', { value: { tensor: external('', [1]) } });
    expectTensor(resultOf(model({ nodes: [constant] }), { 'a.data': file }), [1]);
  });
});

test('one error names every file to pass', () => {
  const initializers = [external('y', [1]), external('z', [1], { location: 'toString' })];
  const bytes = model({ initializers });
  expectError(
    () => loadOnnx(bytes),
    'format',
    "{ externalData: { 'a.data': bytes, 'toString': bytes } }",
  );
  expectError(() => resultOf(bytes, { 'a.data': file }), 'format', "{ 'toString': bytes }");
});

test.each([
  [{ offset: '12' }, "bytes 12 to 20 of 'a.data', which has only 16"],
  [{ length: '400' }, 'which has only 16'],
  [{ length: '4' }, 'does not fit float32 of shape [2]'],
  [{ offset: '-4' }, 'no count of bytes'],
  [{ offset: '1e1' }, 'no count of bytes'],
  [{ length: '9'.repeat(30) }, 'no count of bytes'],
  [{ location: '' }, 'has no name'],
])('%j is refused', (place, cause) => {
  expectError(() => resultOf(lone([2], place), { 'a.data': file }), 'format', cause);
});

test('a few bytes cannot stand for any number of copies of a file', () => {
  const copies = (names) => model({ initializers: [...names].map((name) => external(name, [4])) });
  expectTensor(resultOf(copies('yabc'), { 'a.data': file }), [1, 2, 3, 4]);
  expectError(() => resultOf(copies('yabcd'), { 'a.data': file }), 'format', '4 times the size');
});

test('the option is checked', () => {
  expectError(() => resultOf(lone([4]), file), 'argument', 'externalData');
  expectError(() => resultOf(lone([4]), { 'a.data': 'a.data' }), 'argument', 'read the file first');
  expectError(() => loadOnnx(lone([4]), { external: {} }), 'argument', 'externalData');
});
