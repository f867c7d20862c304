// A Cloudflare Worker that serves an embedding table, read from public/table.npy.
//
//   POST /rows  { "ids": [3, 1] }                                       a row for each id
//   POST /bags  { "ids": [3, 1, 4], "offsets": [0, 2], "reduce": "mean" }  a row for each bag
//   GET  /memory
import { embeddingBag, gather, init, memory, StrewError, scope, type Tensor } from 'strew';
import { readNpy } from 'strew/io';

interface Env {
  ASSETS: { fetch(url: string): Promise<Response> };
}

interface Query {
  ids: number[];
  offsets?: number[];
  reduce?: 'sum' | 'mean' | 'max';
}

// An isolate may use 128 MB in all, and JavaScript needs its share.
const MAX_TENSOR_BYTES = 64 * 2 ** 20;
const MAX_BODY_BYTES = 64 * 2 ** 10;
const MAX_IDS = 2048;

const LOOKUPS = new Map<string, (table: Tensor, query: Query) => Tensor>([
  ['/rows', (table, { ids }) => gather(table, ids)],
  [
    '/bags',
    (table, { ids, offsets = [0], reduce }) => embeddingBag(table, ids, { offsets, reduce }),
  ],
]);

let loading: Promise<Tensor> | undefined;

async function readTable(env: Env): Promise<Tensor> {
  await init({ maxMemoryBytes: MAX_TENSOR_BYTES });
  const response = await env.ASSETS.fetch('https://assets.invalid/table.npy');
  if (!response.ok) throw new Error(`table.npy: HTTP ${response.status}`);
  return readNpy(await response.arrayBuffer());
}

/** The table, read once for the isolate's life. After a failure the next request tries again. */
function loadTable(env: Env): Promise<Tensor> {
  loading ??= readTable(env).catch((error) => {
    loading = undefined;
    throw error;
  });
  return loading;
}

const isShortList = (value: unknown) =>
  Array.isArray(value) && value.length <= MAX_IDS && value.every((x) => typeof x === 'number');

const refuse = (status: number, error: string) => Response.json({ error }, { status });

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const table = await loadTable(env);
    const { pathname } = new URL(request.url);
    if (pathname === '/memory') return Response.json(memory());

    const lookup = LOOKUPS.get(pathname);
    if (!lookup || request.method !== 'POST') return refuse(404, 'POST to /rows or /bags');
    if (Number(request.headers.get('Content-Length') ?? Infinity) > MAX_BODY_BYTES) {
      return refuse(413, `send a Content-Length of at most ${MAX_BODY_BYTES}`);
    }
    const query: Query | null = await request.json().catch(() => null);
    if (!query || !isShortList(query.ids) || !isShortList(query.offsets ?? [])) {
      return refuse(
        400,
        `send JSON in which ids and offsets are lists of up to ${MAX_IDS} numbers`,
      );
    }

    try {
      // strew checks the values themselves, and the scope frees the result on either path.
      return Response.json({ rows: scope(() => lookup(table, query).toArray()) });
    } catch (error) {
      if (!(error instanceof StrewError)) throw error;
      return refuse(error.code === 'memory' ? 503 : 400, error.message);
    }
  },
};
