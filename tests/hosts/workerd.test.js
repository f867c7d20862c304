import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { init, tensor } from 'strew';
import { writeNpy } from 'strew/io';
import { root } from '../../tools/paths.js';
import { startProcess } from './support/processes.js';
import { useProject } from './support/project.js';
import { describeSlow, hostTool, MINUTES } from './support/slow.js';

const ROWS = 50_000;
const WIDTH = 128;

const row = (id) => Array.from({ length: WIDTH }, (_, column) => id * WIDTH + column);
const sumOfRows = (a, b) => row(a + b).map((value, column) => value + column);

describeSlow('the example worker, in workerd', () => {
  const fixture = useProject();
  let workerd;
  let url;

  beforeAll(async () => {
    const { project } = fixture;
    cpSync(join(root, 'demo/worker/index.ts'), project.path('index.ts'));
    cpSync(join(root, 'tests/hosts/support/workerd.capnp'), project.path('workerd.capnp'));
    // As Wrangler does: its export conditions, with the .wasm left as a module of its own.
    await build({
      absWorkingDir: project.folder,
      entryPoints: ['index.ts'],
      outfile: 'out/index.js',
      bundle: true,
      format: 'esm',
      conditions: ['workerd', 'worker', 'browser'],
      plugins: [
        {
          name: 'wasm',
          setup: ({ onResolve }) =>
            onResolve({ filter: /\.wasm$/ }, ({ path }) => ({ path, external: true })),
        },
      ],
    });

    await init();
    const values = Float32Array.from({ length: ROWS * WIDTH }, (_, i) => i);
    mkdirSync(project.path('public'));
    project.write('public/table.npy', writeNpy(tensor(values, { shape: [ROWS, WIDTH] })));

    workerd = startProcess(hostTool('.bin/workerd'), ['serve', 'workerd.capnp', '--control-fd=1'], {
      cwd: project.folder,
      pattern: /"port":(\d+)\}/,
    });
    url = `http://127.0.0.1:${(await workerd.ready)[1]}`;
  });
  afterAll(() => workerd?.stop());

  async function post(path, query) {
    const body = typeof query === 'string' ? query : JSON.stringify(query);
    const response = await fetch(url + path, { method: 'POST', body });
    return { status: response.status, ...(await response.json()) };
  }
  const memory = async () => (await fetch(`${url}/memory`)).json();

  const BAD_REQUESTS = [
    ['/rows', { ids: [0, ROWS] }, /gather: indices\[1\] is 50000/],
    ['/rows', { ids: [1.5] }, /1\.5/],
    ['/rows', { ids: [[1], 'x'] }, /lists of up to/],
    ['/rows', '{"ids": [', /send JSON/],
    ['/bags', { ids: [1, 2], offsets: [0, 9] }, /embeddingBag/],
    ['/bags', { ids: [1], reduce: 'median' }, /median/],
  ];

  /** Request number `i` of the mix, in which every tenth is bad. Resolves to what was wrong. */
  async function send(i) {
    if (i % 10 === 9) {
      const [path, query, message] = BAD_REQUESTS[Math.floor(i / 10) % BAD_REQUESTS.length];
      const reply = await post(path, query);
      return reply.status === 400 && message.test(reply.error) ? [] : [{ i, ...reply }];
    }
    const [a, b] = [(i * 7919) % ROWS, (i * 104_729) % ROWS];
    const [path, rows] = i % 2 ? ['/bags', [sumOfRows(a, b)]] : ['/rows', [row(a), row(b)]];
    const reply = await post(path, { ids: [a, b] });
    return JSON.stringify(reply.rows) === JSON.stringify(rows) ? [] : [{ i, ...reply }];
  }

  async function sendMany(count) {
    for (let start = 0; start < count; start += 10) {
      const batch = Array.from({ length: 10 }, (_, i) => send(start + i));
      expect((await Promise.all(batch)).flat()).toEqual([]);
    }
  }

  test(
    'answers 10,000 requests, a tenth of them bad, with flat memory',
    async () => {
      await sendMany(100);
      const before = await memory();
      await sendMany(10_000);
      expect(await memory()).toEqual(before);
      expect(before).toMatchObject({ tensors: 1 });
      expect(before.heapBytes).toBeLessThan(64 * 2 ** 20);
    },
    5 * MINUTES,
  );
});
