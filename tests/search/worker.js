// A Worker that searches the index at INDEX_URL, with the arguments that are posted to it.
import { init, memory } from 'strew';
import { VectorIndex } from 'strew/search';

let index;

export default {
  async fetch(request, env) {
    await init();
    index ??= await VectorIndex.open(env.INDEX_URL);
    const found = await index.search(...(await request.json()));
    return Response.json({ found, memory: memory() });
  },
};
