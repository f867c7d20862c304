// A failure here means that the public API changed. If that is meant, and keeps users' code
// working, record it with `npm test -- tests/hosts/api.test.js -u`.
import { join } from 'node:path';
import { distDir } from '../../tools/paths.js';
import { publicApi } from './support/public-api.js';

const apiOf = (path) => publicApi(join(distDir, 'types', path));

describe.each([
  ['strew', 'index.d.ts'],
  ['strew/io', 'io/index.d.ts'],
  ['strew/onnx', 'onnx/index.d.ts'],
  ['strew/optim', 'optim/index.d.ts'],
  ['strew/search', 'search/index.d.ts'],
  ['strew/tflite', 'tflite/index.d.ts'],
])('%s', (entry, path) => {
  test('exports the recorded names', () => {
    expect(apiOf(path).names).toMatchSnapshot();
  });

  test('has the recorded declarations', () => {
    const recordedWithCore = entry === 'strew' ? [] : apiOf('index.d.ts').declarations;
    const own = apiOf(path).declarations.filter((text) => !recordedWithCore.includes(text));
    expect(own.join('')).toMatchSnapshot();
  });

  test('declares every value that it exports', async () => {
    expect(apiOf(path).names).toEqual(expect.arrayContaining(Object.keys(await import(entry))));
  });

  test('declares nothing as any', () => {
    expect(apiOf(path).declarations.filter((text) => /\bany\b/.test(text))).toEqual([]);
  });
});
