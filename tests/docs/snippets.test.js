// Every js or ts block in the manual runs, unless `<!-- not run: reason -->` precedes it, and every
// `expression; // => value` in it is true.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as strew from 'strew';
import { root } from '../../tools/paths.js';
import { describeIf } from '../support/describe-if.js';
import { gpu, NO_ADAPTER } from '../support/webgpu.js';
import { anchorsIn, relativeLinksIn, snippetsIn } from './markdown.js';
import { needsGpu, runSnippet } from './run-snippet.js';

const PAGES = ['.', 'docs']
  .flatMap((folder) => readdirSync(join(root, folder)).map((file) => join(folder, file)))
  .filter((file) => file.endsWith('.md'));

const read = (page) => readFileSync(join(root, page), 'utf8');

const SNIPPETS = PAGES.flatMap((page) =>
  snippetsIn(read(page)).map(({ line, code }) => [`${page}:${line}`, code]),
);

describe('snippets', () => {
  test.each(SNIPPETS.filter(([, code]) => !needsGpu(code)))('%s', runSnippet);
});

describeIf(gpu, NO_ADAPTER)('snippets that use WebGPU', () => {
  for (const [name, code] of SNIPPETS) if (needsGpu(code)) test(name, () => runSnippet(name, code));
});

test.each([
  ['a false claim', '[1, 2]\n  .length; // => 3', /2 !== 3/],
  ['a claim that is never reached', 'try {} catch {\n  1; // => 1\n}', /never reached/],
  ['a claim about a declaration', 'const x = 1; // => 1', /follows no expression/],
])('a snippet with %s fails', async (name, code, message) => {
  await expect(runSnippet(name, code)).rejects.toThrow(message);
});

test.each(PAGES)('the links in %s lead somewhere', (page) => {
  const broken = relativeLinksIn(read(page)).filter((link) => {
    const [path, anchor] = link.split('#');
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(root, target))) return true;
    return anchor && target.endsWith('.md') && !anchorsIn(read(target)).includes(anchor);
  });
  expect(broken).toEqual([]);
});

test('the manual names every export', () => {
  const manual = PAGES.map(read).join('\n');
  const missing = Object.keys(strew).filter(
    (name) => !new RegExp(`\`(await |new )?${name}[(\`]`).test(manual),
  );
  expect(missing).toEqual([]);
});
