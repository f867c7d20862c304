// Files from PyTorch's two exporters, from PyG and from public projects, against the answers of
// those frameworks or of onnxruntime.
import { readdirSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { init } from 'strew';
import { readNpy } from 'strew/io';
import { loadOnnx } from 'strew/onnx';
import { assertClose } from '../support/compare.js';
import { expectNoLeak, toPlain } from '../support/expect.js';
import { describeShared, readShared, sharedPath } from '../support/shared.js';

beforeAll(() => init());

/**
 * The tolerance in float32's roundings. The quantised model's answers come from a kernel that
 * saturates each pair of products at 16 bits, which ONNX forbids, so they are only near the exact ones.
 */
const slackOf = (folder, tolerance = 1e-4) =>
  folder === 'quantised_legacy' ? 5000 : tolerance / 4e-6;

/** The step that each family's gathers and scatters must have become. */
const FUSED = [
  [/^bag_|^sentence_|^masked_mean|^text_classifier/, 'embeddingBag'],
  [/^sage_|^gcn_|^gin_|^scatter_max|^index_add_(dynamo|fixed)/, 'gatherReduce'],
  [/^index_put_fixed|^pointpillars/, 'scatter'],
];

const SETS = [
  ['data/models', 37],
  ['data/lookups', 3],
  ['data/published', 6],
];

for (const [parent, least] of SETS) {
  describeShared(parent, `the ONNX files of ${parent}`, () => {
    const cases = readdirSync(sharedPath(parent))
      .map((folder) => ({ folder, ...JSON.parse(readShared(parent, folder, 'case.json')) }))
      .filter(({ format }) => format === 'onnx');

    test('all are there', () => expect(cases.length).toBeGreaterThanOrEqual(least));

    test.each(cases)('$folder', ({ folder, model, inputs, outputs, tolerance, ops: types }) => {
      const read = (file) => readShared(parent, folder, file);
      const files = readdirSync(sharedPath(parent, folder));
      const externalData = Object.fromEntries(
        files.filter((file) => file.endsWith('.data')).map((file) => [file, read(file)]),
      );
      const slack = slackOf(folder, tolerance);
      expectNoLeak(() => {
        const graph = loadOnnx(read(model), { externalData });
        expect([graph.inputs, graph.outputs]).toEqual([inputs, outputs]);
        if (types)
          expect(types).toEqual(expect.arrayContaining(graph.modelOps.map(({ type }) => type)));
        const program = graph.compile();
        for (const set of files.includes('output_0_b.npy') ? ['', '_b', ''] : ['']) {
          const array = (kind, at) => readNpy(read(`${kind}_${at}${set}.npy`));
          const feeds = inputs.map((name, at) => [name, array('input', at)]);
          const results = program.run(Object.fromEntries(feeds));
          for (const [at, name] of outputs.entries()) {
            assertClose(name, toPlain(results[name]), toPlain(array('output', at)), slack);
          }
        }
        const ops = program.explain().map(({ op }) => op);
        expect(ops.filter((op) => op === 'if' || op === 'loop')).toEqual([]);
        for (const [family, op] of FUSED) if (family.test(folder)) expect(ops).toContain(op);
      });
    });
  });
}
