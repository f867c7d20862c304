// npm start, and npm run example -- <name> [arguments]
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { build } from './build/index.js';
import { bundleScript } from './bundle-script.js';
import { handOverToNode, main, ToolError } from './commands.js';
import { root } from './paths.js';

/** @param {string} name */
function sourceOf(name) {
  if (name === '--start') return 'demo/start.ts';
  const names = readdirSync(join(root, 'demo/examples'))
    .filter((file) => file.endsWith('.ts'))
    .map((file) => file.slice(0, -'.ts'.length));
  if (names.includes(name)) return `demo/examples/${name}.ts`;
  throw new ToolError(`usage: npm run example -- <${names.join(' | ')}> [arguments]`);
}

await main(async () => {
  const [name = '', ...args] = process.argv.slice(2);
  const source = sourceOf(name);
  await build({ quick: name === '--start' });
  handOverToNode([await bundleScript(source), ...args]);
});
