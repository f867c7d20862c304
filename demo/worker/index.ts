// A Cloudflare Worker that searches the index which `npm run example -- sentences` writes.
//
//   GET /search?q=a+large+striped+cat&k=10   { "matches": [{ "score", "text" }], "credits" }
//   GET /memory
import { init, memory, StrewError } from 'strew';
import { wordsOf } from '../search/text.js';
import { TextSearch } from '../search/text-search.js';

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
// Within the 30 seconds for which `waitUntil` keeps an invocation alive.
const MAX_OPENING_MS = 20_000;
// By then an opening has ended, even if the runtime dropped it without a word.
const MAX_WAIT_MS = MAX_OPENING_MS + 1000;

let shared: TextSearch | undefined;
let openingUntil = 0;

async function openShared(env: Env): Promise<TextSearch> {
  openingUntil = Date.now() + MAX_WAIT_MS;
  try {
    await init({ maxMemoryBytes: MAX_TENSOR_BYTES });
    shared = await TextSearch.open(env.INDEX_URL, AbortSignal.timeout(MAX_OPENING_MS));
    return shared;
  } finally {
    openingUntil = 0;
  }
}

/**
 * One invocation opens the file for all, since a copy of the index for each would not fit. The
 * others wait on timers of their own: an invocation must not await the promise of another. If the
 * opening fails, one of them tries in its turn.
 */
async function openOnce(env: Env, context: Context): Promise<TextSearch> {
  const deadline = Date.now() + MAX_WAIT_MS;
  while (!shared && Date.now() < openingUntil) {
    if (Date.now() > deadline) throw new DOMException('The index is not open yet', 'TimeoutError');
    await new Promise((wake) => setTimeout(wake, 20));
  }
  if (shared) return shared;
  const opening = openShared(env);
  // The others need it to go on if this one's client leaves.
  context.waitUntil(opening.catch(() => {}));
  return opening;
}

const refuse = (status: number, error: string) => Response.json({ error }, { status });

async function search(query: string, count: number, env: Env, context: Context): Promise<Response> {
  let texts: TextSearch | undefined;
  try {
    texts = await openOnce(env, context);
    return Response.json({ matches: await texts.search(query, count), credits: texts.credits });
  } catch (error) {
    if (error instanceof DOMException) return refuse(503, error.message); // It took too long.
    if (!(error instanceof StrewError)) throw error;
    // The file may have been replaced, so the next request opens it afresh.
    if (shared === texts) shared = undefined;
    texts?.dispose();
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
