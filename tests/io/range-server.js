// A file server on loopback that takes ranges, and misbehaves when it is told to.
import { gzipSync } from 'node:zlib';
import { serve } from '../support/server.js';
import { bytesOf, entry, safetensors } from './files.js';
import { ROWS, WIDTH } from './range-scenarios.js';

/** Each element holds its position, plus `edition`. Editions past 1 are longer too. */
function tableFile(edition) {
  const table = bytesOf(Float32Array.from({ length: ROWS * WIDTH }, (_, i) => i + edition));
  const __metadata__ = { note: edition > 1 ? 'a longer one' : 'ok' };
  const header = { __metadata__, table: entry('F32', [ROWS, WIDTH], 0, table.length) };
  return safetensors(header, table);
}

const EDITIONS = [0, 1, 2].map(tableFile);

/** Each is given the right reply: its `headers` and `body`, and the whole `file`. */
const BEHAVIOURS = {
  sound: (response, { headers, body }) => response.writeHead(206, headers).end(body),
  slow: (response, reply) => setTimeout(() => BEHAVIOURS.sound(response, reply), 10),
  trickles(response, { headers, body }) {
    response.writeHead(206, headers);
    const step = Math.ceil(body.length / 8);
    const send = (at) => {
      if (at >= body.length) return response.end();
      response.write(body.subarray(at, at + step), () => setTimeout(send, 100, at + step));
    };
    send(0);
  },
  ignoresRange: (response, { file }) => response.writeHead(200).end(file),
  homePage: (response) => response.writeHead(200, { 'Content-Type': 'text/html' }).end('<html>'),
  fails: (response) => response.writeHead(503).end(),
  hangsUp: (response) => response.destroy(),
  breaksOff(response, { headers, body }) {
    response.writeHead(206, { ...headers, 'Content-Length': body.length });
    response.write(body.subarray(0, 4), () => response.destroy());
  },
  endsEarly: (response, { headers, body }) =>
    response.writeHead(206, headers).end(body.subarray(0, 4)),
  sendsMore: (response, { headers, file }) => response.writeHead(206, headers).write(file),
  wrongPart(response, { headers, body, file }) {
    const range = `bytes 1-${body.length}/${file.length}`;
    response
      .writeHead(206, { ...headers, 'Content-Range': range })
      .end(file.subarray(1, 1 + body.length));
  },
  compresses: (response, { headers, body }) =>
    response.writeHead(206, { ...headers, 'Content-Encoding': 'gzip' }).end(gzipSync(body)),
  hangs() {},
  stalls: (response, { headers, body }) =>
    response.writeHead(206, headers).write(body.subarray(0, 4)),
};

const MARKS = {
  tag: (edition) => ({ ETag: `"${edition}"` }),
  date: (edition) => ({ 'Last-Modified': new Date(1e12 + 1000 * edition).toUTCString() }),
  none: () => ({}),
};

/** The reply that a sound server gives to a request for a range of `file`. */
export function rangeOf(file, request) {
  const [start, last] = request.headers.range.match(/\d+/g).map(Number);
  const body = file.subarray(start, last + 1);
  const range = `bytes ${start}-${start + body.length - 1}/${file.length}`;
  return { headers: { 'Content-Range': range }, body };
}

/**
 * Serves `/file?id` to any origin. `/control?id` sets that file's `behaviour`, `edition` and `mark`
 * from its query, and gives the counts of what has been asked of it.
 */
export function serveRanges() {
  const states = new Map();
  function stateOf(request) {
    const { id, ...settings } = Object.fromEntries(new URL(request.url, 'http://x').searchParams);
    const counts = { requests: 0, bytes: 0, open: 0, mostOpen: 0 };
    if (!states.has(id)) states.set(id, { behaviour: 'sound', edition: 0, mark: 'tag', counts });
    return Object.assign(states.get(id), settings);
  }
  return serve({
    headers: {
      'Access-Control-Allow-Origin': '*',
      'Access-Control-Expose-Headers': 'Content-Range, Content-Encoding, ETag',
    },
    routes: {
      '/control': (request, response) => response.end(JSON.stringify(stateOf(request).counts)),
      '/file'(request, response) {
        const { behaviour, edition, mark, counts } = stateOf(request);
        const file = EDITIONS[edition];
        const { headers, body } = rangeOf(file, request);
        counts.requests++;
        counts.bytes += body.length;
        counts.mostOpen = Math.max(counts.mostOpen, ++counts.open);
        response.on('close', () => counts.open--);
        BEHAVIOURS[behaviour](response, {
          headers: { ...headers, ...MARKS[mark](edition) },
          body,
          file,
        });
      },
    },
  });
}
