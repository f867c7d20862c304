// The examples that search, on small stand-ins for the data that they download.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { init, randomNormal, tensor } from 'strew';
import { bundleScript } from '../../tools/bundle-script.js';
import { buildDir } from '../../tools/paths.js';
import { runNode } from '../support/child.js';
import { expectTensor } from '../support/expect.js';

const load = async (name) => import(pathToFileURL(await bundleScript(`demo/${name}.ts`)).href);

beforeAll(() => init());

describe('sentences', () => {
  const path = join(buildDir, 'small-index.safetensors');
  const search = async (query) =>
    runNode(await bundleScript('demo/examples/sentences.ts'), [query, path], {
      env: { NO_COLOR: '1' },
    });

  beforeAll(async () => {
    const { writeIndex } = await load('search/write-index');
    const rows = {
      the: [9, 9, 9],
      snow: [0, 5, 1],
      dog: [5, 0, 1],
      café: [0, 1, 5],
      rain: [1, 5, 0],
      kitten: [5, 1, 0],
      bread: [1, 0, 5],
    };
    const words = { words: Object.keys(rows), vectors: tensor(Object.values(rows)) };
    writeFileSync(path, await writeIndex(words, ['The café', 'the dog', '?', 'the snow'], 'By us'));
  });

  test.each([
    ['my Kitten', 'the dog'],
    ['the rain, the rain', 'the snow'],
    ['bread', 'The café'],
  ])('puts "%s" nearest to "%s", and credits its data', async (query, nearest) => {
    const lines = (await search(query)).trim().split('\n');
    expect(lines[1]).toMatch(new RegExp(`^ +0\\.\\d\\d  ${nearest}$`));
    expect(lines.slice(5)).toEqual(['By us']);
  });

  test('says so if it knows no word', async () => {
    expect(await search('zebra')).toMatch(/^No word is known in "zebra"/);
  });
});

test("reads GloVe's JSON, whatever its words and their order", async () => {
  const { parseGlove } = await load('examples/support/english');
  const vectors = { ']': [3, -4, 5, 1], 7: [0.5, 0, 0.5, 2], '"': [1, 2, 2.2, 0] };
  const json = JSON.stringify({ wordIndex: 3, dimensions: 2, words: ['"', ']', '7'], vectors });
  const read = parseGlove(Buffer.from(json));
  expect(read.words).toEqual(['"', ']', '7']);
  expectTensor(read.vectors, [
    [1, 2],
    [3, -4],
    [0.5, 0],
  ]);
});

test("reads WordNet's lines", async () => {
  const { parseGlosses } = await load('examples/support/english');
  const data =
    '  1 A licence | of sorts\n001 00 s 02 far_off 0 away(p) 1 001 & 002 a 0000 | not near; "a far-off hill"  \n';
  expect(parseGlosses(data)).toEqual(['far off, away: not near']);
});

test.each(['cosine', 'dot', 'l2'])(
  'recall by %s is high at 8 bits, and lower at 4',
  async (metric) => {
    const { recalls } = await load('examples/recall');
    const [eight, four] = recalls(randomNormal([2000, 100], { seed: 1 }), 100, metric);
    expect(eight).toBeGreaterThan(0.97);
    expect(four).toBeGreaterThan(0.7);
    expect(four).toBeLessThan(eight);
  },
);
