// npm run demo [-- --port N]
import { parseArgs } from 'node:util';
import { main, ToolError } from '../tools/commands.js';
import { buildSite, siteDir } from './site/index.js';
import { serveSite } from './site/server.js';

function readPort() {
  const usage = new ToolError('usage: npm run demo [-- --port <0 to 65535>]');
  /** @type {string | undefined} */
  let port;
  try {
    port = parseArgs({ options: { port: { type: 'string' } } }).values.port;
  } catch {
    throw usage;
  }
  if (port === undefined) return undefined;
  if (!/^\d+$/.test(port) || Number(port) > 65535) throw usage;
  return Number(port);
}

await main(async () => {
  const port = readPort();
  await buildSite(siteDir);
  const { url } = await serveSite(siteDir, port);
  console.log(`The demo is at ${url} (Ctrl+C stops it)`);
});
