import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { root } from '../../tools/paths.js';

export const ISOLATION_HEADERS = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

const MIME_TYPES = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.mjs': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

/** An empty page on which 'strew' and its subpaths import the checkout's build. */
export const BLANK_PAGE = `<!doctype html><link rel="icon" href="data:,">
<script type="importmap">{ "imports": {
  "strew": "/dist/core.js", "strew/io": "/dist/io.js", "strew/onnx": "/dist/onnx.js",
  "strew/optim": "/dist/optim.js", "strew/search": "/dist/search.js",
  "strew/tflite": "/dist/tflite.js"
} }</script>`;

/**
 * Serves `folder` on a free loopback port, and resolves to `{ url, close }`; `url` has no final
 * slash. `/blank.html` is BLANK_PAGE. `isolated` adds the headers that threads need. `routes` maps
 * a path to its body, or to a `(request, response)` handler.
 */
export async function serve({ folder = root, isolated = false, headers = {}, routes = {} } = {}) {
  const allRoutes = { '/blank.html': BLANK_PAGE, '/favicon.ico': '', ...routes };
  const allHeaders = { ...(isolated ? ISOLATION_HEADERS : {}), ...headers };
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, 'http://localhost').pathname.replace(/\/$/, '/index.html');
    for (const [name, value] of Object.entries(allHeaders)) response.setHeader(name, value);
    response.setHeader('Content-Type', MIME_TYPES[extname(path)] ?? 'application/octet-stream');
    const route = allRoutes[path];
    if (typeof route === 'function') return route(request, response);
    try {
      response.end(route ?? (await readFile(join(folder, path))));
    } catch {
      response.writeHead(404, { 'Content-Type': 'text/plain' }).end('Not found');
    }
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}
