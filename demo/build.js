// npm run demo:build
import { relative } from 'node:path';
import { main, progress } from '../tools/commands.js';
import { buildSite, siteDir } from './site/index.js';

await main(async () => {
  await buildSite(siteDir);
  progress(`the demo is in ${relative(process.cwd(), siteDir)}; serve that folder from any path`);
});
