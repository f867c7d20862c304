import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as strew from 'strew';
import { packageBin } from '../../tools/dependencies.js';
import { buildDir, root } from '../../tools/paths.js';

const project = join(root, 'tests/types/tsconfig.json');

function errorsOf(config) {
  const { stdout, status } = spawnSync(packageBin('tsc'), ['-p', config], { encoding: 'utf8' });
  return { errors: stdout.split('\n').filter((line) => /error TS/.test(line)), status };
}

test('typed.ts and untyped.ts compile against the built declarations', () => {
  expect(errorsOf(project)).toEqual({ errors: [], status: 0 });
});

const DTYPES = 'bool int8 uint8 int32 uint32 int64 uint64 float16 float32 float64'.split(' ');
const PLAIN = [
  '1',
  '0.5',
  '20000001',
  '2e10',
  'true',
  '1n',
  '[1]',
  '[0.5]',
  '[20000001]',
  '[true]',
];
const OPERANDS = [...DTYPES, ...PLAIN, '[1n]', 'Uint8ClampedArray.of(1)', 'Float64Array.of(1)'];

/** One call for each rule and each signature, with `X` and `Y` for the operands. */
const CALLS = [
  ...['tensor', 'neg', 'exp', 'sum', 'mean', 'cumsum', 'norm', 'argmax'].map((op) => `${op}(X)`),
  ...['add', 'div', 'maximum', 'atan2', 'matmul'].map((op) => `${op}(X, Y)`),
  ...['sum', 'mean', 'max'].map((reduce) => `segmentReduce(X, [0], 1, { reduce: '${reduce}' })`),
  "div(X, Y, { rounding: 'trunc' })",
  'gather(X, [0])',
  'scatter(X, [0], Y)',
  'scatterNd([[0]], X, [1])',
  'topk(X, 1).values',
  'unique(X).values',
  'concat([X, Y])',
  'where(true, X, Y)',
  'clip(X, Y, Infinity)',
  'embeddingBag(X, [0], { offsets: [0], weights: Y })',
  'histogram([0], { bins: 1, range: [0, 1], weights: X })',
];

test("a result's type allows the dtype that the call really gives", async () => {
  await strew.init();
  const tensors = DTYPES.map((dtype) => strew.tensor([1], { dtype }));
  const lines = CALLS.flatMap((call) =>
    OPERANDS.flatMap((x) =>
      (/\bY\b/.test(call) ? OPERANDS : ['']).flatMap((y) => {
        const source = `strew.${call.replace(/\bX\b/, x).replace(/\bY\b/, y)}`;
        const run = new Function('strew', ...DTYPES, `return ${source}.dtype`);
        try {
          return `mayBe(${source}, '${strew.scope(() => run(strew, ...tensors))}');`;
        } catch (error) {
          if (error instanceof strew.StrewError) return [];
          throw error;
        }
      }),
    ),
  );
  expect(lines.length).toBeGreaterThan(3000);

  const header = [
    "import * as strew from 'strew';",
    'declare function mayBe<X>(x: X, dtype: NoInfer<strew.DTypeOf<X>>): void;',
    ...DTYPES.map((dtype) => `declare const ${dtype}: strew.Tensor<'${dtype}'>;`),
  ];
  const source = [...header, ...lines];
  const folder = join(buildDir, 'types-test');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'calls.ts'), source.join('\n'));
  const config = join(folder, 'tsconfig.json');
  writeFileSync(config, JSON.stringify({ extends: project, files: ['calls.ts'] }));
  const { errors, status } = errorsOf(config);
  expect(errors.map((error) => source[error.match(/\((\d+),/)?.[1] - 1] ?? error)).toEqual([]);
  expect(status).toBe(0);
});
