import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { transform } from 'esbuild';
import { buildDir } from '../../tools/paths.js';
import { runNode } from '../support/child.js';

const CLAIM = /^(.*?);?\s*\/\/ => (.+)$/;

const urlOf = (path) => JSON.stringify(new URL(path, import.meta.url));

function isExpression(text) {
  try {
    return new Script(`async () => (${text}\n)`) !== undefined;
  } catch {
    return false;
  }
}

/** Turns each `expression; // => value` into a check. The expression may span several lines. */
function withChecks(code) {
  const lines = code.split('\n');
  const claimed = [];
  for (const [last, line] of lines.entries()) {
    const [, statement, value] = CLAIM.exec(line) ?? [];
    if (value === undefined) continue;
    lines[last] = statement;
    const first = lines.findLastIndex(
      (_, i) => i <= last && isExpression(lines.slice(i, last + 1).join('\n')),
    );
    if (first < 0) throw new Error(`this claim follows no expression: ${line}`);
    lines[first] = `claims.check(${last + 1}, ${lines[first].replace(/^\s*console\.log/, '')}`;
    lines[last] += `, ${value});`;
    claimed.push(last + 1);
  }
  return `${lines.join('\n')}\nclaims.expectChecked([${claimed}]);`;
}

export const needsGpu = (code) => /['"]webgpu['"]/.test(code);

/** Runs `code` as a module of its own, in which `strew` is this package. */
export async function runSnippet(name, code) {
  // A browser has `navigator.gpu`. Dawn, which stands in for it, would keep Node running.
  const [before, after] = needsGpu(code)
    ? [
        `import { gpu as dawn } from ${urlOf('../support/webgpu.js')};` +
          'globalThis.navigator ??= {}; globalThis.navigator.gpu = dawn;',
        'process.exit();',
      ]
    : ['', ''];
  const source = `import * as claims from ${urlOf('./claims.js')};${before}${withChecks(code)}${after}`;
  const folder = join(buildDir, 'snippets');
  const path = join(folder, `${name.replace(/\W/g, '-')}.js`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(path, (await transform(source, { loader: 'ts', target: 'node20' })).code);
  await runNode(path);
}
