// Serves the built page on loopback, with the headers that threads need.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { ToolError } from '../../tools/commands.js';

const HOST = '127.0.0.1';
const USUAL_PORT = 8080;

const HEADERS = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
  'Cache-Control': 'no-cache',
};

/** @type {Record<string, string>} */
const TYPES = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.png': 'image/png',
  '.svg': 'image/svg+xml',
  '.tgz': 'application/gzip',
  '.txt': 'text/plain; charset=utf-8',
  '.wasm': 'application/wasm',
};

/**
 * @param {string} folder
 * @returns {import('node:http').RequestListener}
 */
const sendFilesOf = (folder) => async (request, response) => {
  try {
    // URL resolves dot segments, and nothing is decoded afterwards, so the path stays in the folder.
    const path = new URL(request.url ?? '', `http://${HOST}`).pathname.replace(
      /\/$/,
      '/index.html',
    );
    const body = await readFile(join(folder, path));
    const type = TYPES[extname(path)] ?? 'application/octet-stream';
    response.writeHead(200, { ...HEADERS, 'Content-Type': type }).end(body);
  } catch {
    response.writeHead(404, { 'Content-Type': 'text/plain' }).end('Not found');
  }
};

/**
 * @param {string} folder
 * @param {number} [port] By default 8080, or any free port if that is taken.
 */
export async function serveSite(folder, port) {
  const server = createServer(sendFilesOf(folder));
  /** @param {number} number */
  const listen = (number) => once(server.listen(number, HOST), 'listening');
  await listen(port ?? USUAL_PORT).catch((error) => {
    if (port === undefined) return listen(0);
    throw new ToolError(`cannot listen on port ${port}: ${error.message}`);
  });
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  return {
    url: `http://${HOST}:${address.port}/`,
    close() {
      server.closeAllConnections();
      return once(server.close(), 'close');
    },
  };
}
