// A file server on loopback that takes ranges, and misbehaves when it is told to. It also stands in
// for Hugging Face, GitHub Pages and R2.
import { gzipSync } from 'node:zlib';
import { serve } from '../support/server.js';
import { bytesOf, entry, safetensors } from './files.js';
import { ROWS, WIDTH } from './range-checks.js';

/** Each element holds its position, plus `edition`. Editions past 1 are longer too. */
function tableFile(edition) {
  const table = bytesOf(Float32Array.from({ length: ROWS * WIDTH }, (_, i) => i + edition));
  const __metadata__ = { note: edition > 1 ? 'a longer one' : 'ok' };
  const header = { __metadata__, table: entry('F32', [ROWS, WIDTH], 0, table.length) };
  return safetensors(header, table);
}

const EDITIONS = [0, 1, 2].map(tableFile);

/** Each is given the right reply (its `headers` and `body`, and the whole `file`), and the state. */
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
  sendsItsHomePage: (response) =>
    response.writeHead(200, { 'Content-Type': 'text/html' }).end('<html>'),
  /** Answers nothing until `crowd` requests are open at once. */
  awaitsCrowd(response, reply, state) {
    state.waiting.push(() => BEHAVIOURS.sound(response, reply));
    if (state.waiting.length < Number(state.crowd)) return;
    for (const answer of state.waiting.splice(0)) answer();
  },
  fails: (response) => response.writeHead(503).end(),
  losesTheFile: (response) => response.writeHead(404).end(),
  asksForASecond: (response) => response.writeHead(429, { 'Retry-After': '1' }).end(),
  asksForAnHour: (response) => response.writeHead(503, { 'Retry-After': '3600' }).end(),
  /** The file is replaced while half of a reply has been sent. */
  breaksOffAndChanges(response, { headers, body }, state) {
    state.edition = 1;
    response.writeHead(206, { ...headers, 'Content-Length': body.length });
    response.write(body.subarray(0, body.length / 2), () => response.destroy());
  },
  hangsUp: (response) => response.destroy(),
  breaksOff(response, { headers, body }) {
    response.writeHead(206, { ...headers, 'Content-Length': body.length });
    response.write(body.subarray(0, 4), () => response.destroy());
  },
  endsEarly: (response, { headers, body }) =>
    response.writeHead(206, headers).end(body.subarray(0, 4)),
  sendsMore: (response, { headers, file }) => response.writeHead(206, headers).write(file),
  sendsAnotherPart(response, { headers, body, file }) {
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

function expose(response) {
  const names = 'Content-Range, Content-Encoding, ETag, Retry-After, RateLimit';
  response.setHeader('Access-Control-Expose-Headers', names);
}

/** Answers as `state.behaviour` says, or with `state.fault` while `state.faults` last. */
function sendRange(request, response, state, marks = MARKS[state.mark](state.edition)) {
  const { counts } = state;
  const file = EDITIONS[state.edition];
  const { headers, body } = rangeOf(file, request);
  counts.requests++;
  counts.bytes += body.length;
  counts.mostOpen = Math.max(counts.mostOpen, ++counts.open);
  response.on('close', () => counts.open--);
  const behaviour = state.faults-- > 0 ? state.fault : state.behaviour;
  BEHAVIOURS[behaviour](response, { headers: { ...headers, ...marks }, body, file }, state);
}

function plainServer(request, response, state) {
  expose(response);
  sendRange(request, response, state);
}

/**
 * As Hugging Face's /resolve/: a redirect to a signed address on another origin. Over its rate limit it
 * answers 429, with `RateLimit` and no `Retry-After`.
 */
const huggingFace = (storageUrl) => (request, response, state) => {
  expose(response);
  state.counts.requests++;
  if (state.limited-- > 0) {
    return response.writeHead(429, { RateLimit: '"resolvers";r=0;t=1' }).end();
  }
  const signature = crypto.randomUUID();
  state.signatures.add(signature);
  const query = new URLSearchParams({ ...queryOf(request), signature });
  response.writeHead(302, { Location: `${storageUrl}/signed?${query}` }).end();
};

/** A signed address expires, here after one use. */
function signedStorage(request, response, state) {
  if (!state.signatures.delete(queryOf(request).signature)) return response.writeHead(403).end();
  plainServer(request, response, state);
}

/**
 * As GitHub Pages: it allows any origin, but exposes no header and refuses a preflight. It sends ranges of
 * the gzipped file to a client that takes gzip. A request that does not say is taken for one that does,
 * since a deployed Cloudflare Worker adds that by itself.
 */
function gitHubPages(request, response, state) {
  if (request.method !== 'GET') return response.writeHead(405).end();
  const { edition } = state;
  const marks = { ...MARKS.tag(edition), ...MARKS.date(edition) };
  if (/gzip/.test(request.headers['accept-encoding'] ?? 'gzip')) {
    const { headers, body } = rangeOf(gzipSync(EDITIONS[edition], { level: 1 }), request);
    return response.writeHead(206, { ...headers, ...marks, 'Content-Encoding': 'gzip' }).end(body);
  }
  const { length } = rangeOf(EDITIONS[edition], request).body;
  sendRange(request, response, state, { ...marks, 'Content-Length': length });
}

/** The service behind workerd's R2 binding, for `get` with a range. The object's key is the id. */
function r2(response, { object, range }, { edition }) {
  const file = EDITIONS[edition];
  const offset = Number(range.offset ?? 0);
  const body = file.subarray(offset, offset + Number(range.length));
  const metadata = JSON.stringify({
    name: object,
    version: `v${edition}`,
    size: file.length,
    etag: `e${edition}`,
    uploaded: 1e12,
    range: { offset, length: body.length },
  });
  const reply = Buffer.concat([Buffer.from(metadata), body]);
  response
    .writeHead(200, { 'CF-R2-Metadata-Size': metadata.length, 'Content-Length': reply.length })
    .end(reply);
}

const queryOf = (request) => Object.fromEntries(new URL(request.url, 'http://x').searchParams);

/**
 * Serves a file for each `?id`, to any origin, at `/file`, `/hugging-face` and `/github-pages`.
 * `/control?id` sets that file's state from its query, and gives the counts of what has been asked of it.
 */
export async function serveRanges() {
  const states = new Map();
  function stateOf(id) {
    if (!states.has(id)) {
      const counts = { requests: 0, bytes: 0, open: 0, mostOpen: 0 };
      const settings = { behaviour: 'sound', edition: 0, mark: 'tag', faults: 0, limited: 0 };
      states.set(id, { ...settings, counts, waiting: [], signatures: new Set() });
    }
    return states.get(id);
  }
  const route = (host) => (request, response) =>
    host(request, response, stateOf(queryOf(request).id));
  const headers = { 'Access-Control-Allow-Origin': '*' };
  const signed = { '/signed': route(signedStorage) };
  const storage = await serve({ headers, routes: signed });
  const server = await serve({
    headers,
    routes: {
      '/control': route((request, response, state) =>
        response.end(JSON.stringify(Object.assign(state, queryOf(request)).counts)),
      ),
      '/file': route(plainServer),
      '/hugging-face': route(huggingFace(storage.url)),
      // All of workerd's requests come to this server, whatever their address.
      ...signed,
      '/github-pages': route(gitHubPages),
      // R2's binding asks for the root, and puts its call in a header.
      '/index.html'(request, response) {
        const call = JSON.parse(request.headers['cf-r2-request']);
        r2(response, call, stateOf(call.object));
      },
    },
  });
  return { url: server.url, close: () => Promise.all([server.close(), storage.close()]) };
}
