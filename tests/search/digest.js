// Prints a digest of a clustered index and of its answers. The arguments are the threads and the seed.
import { createHash } from 'node:crypto';
import { arange, info, init, randomNormal } from 'strew';
import { VectorIndex } from 'strew/search';

const [threads, seed] = process.argv.slice(2).map(Number);
await init({ threads });
const index = new VectorIndex({ width: 40 });
index.add(arange(12_000), randomNormal([12_000, 40], { seed: 1 }));
const clustered = await index.cluster({ seed });
const found = index.search(randomNormal([200, 40], { seed: 2 }), 10, { exclude: [1, 2] });
const hash = createHash('sha1')
  .update(index.save())
  .update(JSON.stringify([clustered, found]));
console.log(JSON.stringify({ threads: info().threads, digest: hash.digest('hex') }));
