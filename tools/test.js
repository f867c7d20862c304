// npm test [-- --all-hosts] [--no-build] [Jest's arguments]
import { join } from 'node:path';
import { build } from './build/index.js';
import { handOverToNode, main } from './commands.js';
import { root } from './paths.js';

await main(async () => {
  const args = process.argv.slice(2);
  if (!args.includes('--no-build')) await build();
  if (args.includes('--all-hosts')) process.env.STREW_ALL_HOSTS = 'true';
  handOverToNode([
    '--experimental-vm-modules',
    '--disable-warning=ExperimentalWarning',
    join(root, 'node_modules/jest/bin/jest.js'),
    ...args.filter((arg) => arg !== '--no-build' && arg !== '--all-hosts'),
  ]);
});
