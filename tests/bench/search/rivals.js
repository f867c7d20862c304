// hnswlib-wasm and native usearch. Each takes minutes to build, so a built index is kept on disk with
// the time that it took, and later runs load it.
//
// A contender is `{ name, seconds, bytes, effortName, searcher(effort) }`. More effort gives more
// recall, and the searcher is a function from a query to the ids of its K nearest rows.
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { K, keptDir, rowOf, WIDTH } from './glove.js';

const ROWS_BETWEEN_SAVES = 10_000;

/** CPU time, which other programs on the machine disturb less than they do the clock. */
export async function cpuSeconds(work) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6;
}

/**
 * Adds `count` rows to an index, going on from where an earlier run stopped. Only `add` is timed.
 * `save` gives the bytes that the index holds.
 */
async function build(name, count, { load, add, save }) {
  const path = join(keptDir, `${name}, ${count}`.replace(/\W+/g, '-'));
  let done = { rows: 0, seconds: 0 };
  if (existsSync(`${path}.json`)) {
    done = JSON.parse(readFileSync(`${path}.json`, 'utf8'));
    load(path);
  }
  while (done.rows < count) {
    console.error(`Building ${name}: ${done.rows} of ${count} rows (first run only)`);
    const rows = Math.min(done.rows + ROWS_BETWEEN_SAVES, count);
    const seconds = done.seconds + (await cpuSeconds(() => add(done.rows, rows)));
    done = { rows, seconds, bytes: save(`${path}.part`) };
    renameSync(`${path}.part`, path);
    writeFileSync(`${path}.json`, JSON.stringify(done));
  }
  return { name, path, effortName: 'ef', ...done };
}

/** The package's own loader needs IndexedDB, so this starts its module directly. */
async function startHnswlib() {
  const { default: start } = await import('./node_modules/hnswlib-wasm/dist/hnswlib-317962d7.js');
  // It refuses to start outside a page.
  globalThis.window = {};
  try {
    return await start();
  } finally {
    delete globalThis.window;
  }
}

/** It saves only to IndexedDB, so what is kept is an image of its whole heap. */
async function hnswlib({ rows, count }, links, effort) {
  const library = await startHnswlib();
  const { malloc, free, memory } = library.asm;
  const topOfHeap = () => {
    const address = malloc(2 ** 22);
    free(address);
    return address;
  };
  const index = new library.HierarchicalNSW('cosine', WIDTH, '');
  const emptyTop = topOfHeap();
  index.initIndex(count, links, effort, 100);
  const built = await build(`hnswlib-wasm, M ${links}, efConstruction ${effort}`, count, {
    load(path) {
      const image = readFileSync(path);
      // Allocating is the only way to make it grow its heap.
      while (memory.buffer.byteLength < image.length) malloc(2 ** 20);
      new Uint8Array(memory.buffer).set(image);
    },
    add(first, end) {
      for (let row = first; row < end; row++) index.addPoint(rowOf(rows, row), row, false);
    },
    save(path) {
      writeFileSync(path, new Uint8Array(memory.buffer));
      return topOfHeap() - emptyTop;
    },
  });
  return {
    ...built,
    searcher(ef) {
      index.setEfSearch(ef);
      return (query) => index.searchKnn(query, K, undefined).neighbors;
    },
  };
}

/** It does not report its memory, so the size of its file stands for that. */
async function usearch({ rows, count }, quantization, connectivity) {
  const { Index } = await import('usearch');
  const settings = { dimensions: WIDTH, metric: 'cos', quantization, connectivity };
  const growing = new Index({ ...settings, expansion_add: 128 });
  const built = await build(`usearch (native), ${quantization}, M ${connectivity}`, count, {
    load: (path) => growing.load(path),
    add(first, end) {
      const keys = BigUint64Array.from({ length: end - first }, (_, i) => BigInt(first + i));
      growing.add(keys, rows.subarray(first * WIDTH, end * WIDTH), 1);
    },
    save(path) {
      growing.save(path);
      return statSync(path).size;
    },
  });
  return {
    ...built,
    searcher(ef) {
      // The effort can only be set on a new index.
      const index = new Index({ ...settings, expansion_search: ef });
      index.load(built.path);
      return (query) => index.search(query, K, 1).keys;
    },
  };
}

/** hnswlib's usual settings and its wasm package's; usearch's half floats and its bytes. */
export const RIVALS = {
  'hnswlib-16': (data) => hnswlib(data, 16, 200),
  'hnswlib-32': (data) => hnswlib(data, 32, 128),
  'usearch-f16': (data) => usearch(data, 'f16', 32),
  'usearch-i8': (data) => usearch(data, 'i8', 32),
};
