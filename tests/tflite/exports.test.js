// Files from TensorFlow's converter, and quantised lookups, with the answers of TFLite's interpreter.
import { existsSync, readdirSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { init } from 'strew';
import { readNpy } from 'strew/io';
import { loadTflite } from 'strew/tflite';
import { expectNoLeak } from '../support/expect.js';
import { describeShared, readShared, sharedPath } from '../support/shared.js';

beforeAll(() => init());

/** The interpreter also quantises what a hybrid op is given, where strew stays in float32. */
const toleranceOf = (folder) => (folder.includes('dynamic_range') ? 5e-3 : 1e-4);

function expectClose(actual, expected, tolerance) {
  expect([actual.dtype, actual.shape]).toEqual([expected.dtype, expected.shape]);
  const [got, wanted] = [actual.data(), expected.data()];
  const isOff = (value, at) =>
    !(Math.abs(got[at] - value) <= tolerance * Math.max(1, Math.abs(value)));
  expect(wanted.findIndex(isOff)).toBe(-1);
}

for (const parent of ['data/models', 'data/lookups']) {
  describeShared(parent, `the TFLite files of ${parent}`, () => {
    const folders = readdirSync(sharedPath(parent)).filter((name) => name.startsWith('tflite'));

    test.each(folders)('%s', (folder) => {
      const read = (file) => readShared(parent, folder, file);
      const { model, inputs, outputs, signature } = JSON.parse(read('case.json'));
      const sets = ['', '_b'].filter((set) =>
        existsSync(sharedPath(parent, folder, `output_0${set}.npy`)),
      );
      expect(sets).toContain('');
      expectNoLeak(() => {
        const graph = loadTflite(read(model));
        expect([graph.inputs, graph.outputs]).toEqual([inputs, outputs]);
        const program = graph.compile();
        for (const names of [{ inputs, outputs }, signature].filter(Boolean)) {
          for (const set of sets) {
            const stored = (kind, at) => readNpy(read(`${kind}_${at}${set}.npy`));
            const feeds = names.inputs.map((name, at) => [name, stored('input', at)]);
            const results = program.run(Object.fromEntries(feeds));
            for (const [at, name] of names.outputs.entries()) {
              expectClose(results[name], stored('output', at), toleranceOf(folder));
            }
          }
        }
      });
    });
  });
}
