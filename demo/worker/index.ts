// A Cloudflare Worker that searches the index which `npm run example -- sentences` writes.
//
//   GET /search?q=a+large+striped+cat&k=10   { "matches": [{ "score", "text" }], "credits" }
//   GET /memory
import { init, memory, StrewError } from 'strew';
import { SearchIndex } from '../search/search-index.js';
import { wordsOf } from '../search/text.js';

interface Env {
  INDEX_URL: string;
}

interface Context {
  waitUntil(work: Promise<unknown>): void;
}

// An isolate may use 128 MB in all, and JavaScript needs its share.
const MAX_TENSOR_BYTES = 48 * 2 ** 20;
// Each word may cost a subrequest, and a Worker has a limited number.
const MAX_QUERY_WORDS = 32;
const MAX_MATCHES = 100;

let opening: Promise<SearchIndex> | undefined;

async function openIndex(env: Env): Promise<SearchIndex> {
  await init({ maxMemoryBytes: MAX_TENSOR_BYTES });
  return SearchIndex.open(env.INDEX_URL);
}

const refuse = (status: number, error: string) => Response.json({ error }, { status });

async function search(query: string, count: number, env: Env, context: Context): Promise<Response> {
  opening ??= openIndex(env);
  const opened = opening;
  // Other requests wait for it too, so it must go on if this one's client leaves.
  context.waitUntil(opened.catch(() => {}));
  try {
    const index = await opened;
    const matches = await index.search(query, count);
    return Response.json({ matches, credits: index.file.metadata.credits });
  } catch (error) {
    if (!(error instanceof StrewError)) throw error;
    // The file may have been replaced, so the next request opens it afresh.
    if (opening === opened) {
      opening = undefined;
      await opened.then(
        (index) => index.dispose(),
        () => {},
      );
    }
    return refuse(503, error.message);
  }
}

export default {
  async fetch(request: Request, env: Env, context: Context): Promise<Response> {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname === '/memory') return Response.json(await init().then(memory));
    if (pathname !== '/search') return refuse(404, 'GET /search?q=some+words');

    const query = searchParams.get('q') ?? '';
    const words = wordsOf(query).length;
    if (words < 1 || words > MAX_QUERY_WORDS) {
      return refuse(400, `q must have from 1 to ${MAX_QUERY_WORDS} words`);
    }
    const count = Number(searchParams.get('k') ?? 10);
    if (!Number.isInteger(count) || count < 1 || count > MAX_MATCHES) {
      return refuse(400, `k must be a whole number from 1 to ${MAX_MATCHES}`);
    }
    return search(query, count, env, context);
  },
};
