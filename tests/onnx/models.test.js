// Files from PyTorch's two exporters and from PyG, against those frameworks' own answers.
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
 * In float32's roundings: 1e-4. The quantised model's answers come from a kernel that saturates each
 * pair of products at 16 bits, which ONNX forbids, so they are only near the exact ones.
 */
const slackOf = (folder) => (folder === 'quantised_legacy' ? 5000 : 25);

/** The step that each family's gathers and scatters must have become. */
const FUSED = [
  [/^bag_|^sentence_|^masked_mean|^text_classifier/, 'embeddingBag'],
  [/^sage_|^gcn_|^gin_|^scatter_max|^index_add_(dynamo|fixed)/, 'gatherReduce'],
  [/^index_put_fixed|^pointpillars/, 'scatter'],
];

describeShared('data/models', 'exported ONNX models', () => {
  const cases = readdirSync(sharedPath('data/models'))
    .map((folder) => ({ folder, ...JSON.parse(readShared('data/models', folder, 'case.json')) }))
    .filter(({ format }) => format === 'onnx');

  test('all are there', () => expect(cases.length).toBeGreaterThanOrEqual(37));

  test.each(cases)('$folder', ({ folder, model, inputs, outputs, ops: types }) => {
    const read = (file) => readShared('data/models', folder, file);
    const files = readdirSync(sharedPath('data/models', folder));
    const externalData = Object.fromEntries(
      files.filter((file) => file.endsWith('.data')).map((file) => [file, read(file)]),
    );
    expectNoLeak(() => {
      const graph = loadOnnx(read(model), { externalData });
      expect([graph.inputs, graph.outputs]).toEqual([inputs, outputs]);
      expect(types).toEqual(expect.arrayContaining(graph.modelOps.map(({ type }) => type)));
      const program = graph.compile();
      for (const set of folder.includes('_fixed_') ? [''] : ['', '_b', '']) {
        const array = (kind, at) => readNpy(read(`${kind}_${at}${set}.npy`));
        const feeds = inputs.map((name, at) => [name, array('input', at)]);
        const results = program.run(Object.fromEntries(feeds));
        for (const [at, name] of outputs.entries()) {
          assertClose(name, toPlain(results[name]), toPlain(array('output', at)), slackOf(folder));
        }
      }
      const ops = program.explain().map(({ op }) => op);
      expect(ops.filter((op) => op === 'if' || op === 'loop')).toEqual([]);
      for (const [family, op] of FUSED) if (family.test(folder)) expect(ops).toContain(op);
    });
  });
});
