// The operator tests that come with ONNX, each from its own files.
import { readdirSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { PbfReader } from 'pbf';
import { init, tensor } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { expectNoLeak, toPlain } from '../support/expect.js';
import { describeShared, readShared, sharedPath } from '../support/shared.js';

beforeAll(() => init());

const ARRAYS = {
  ...{ 1: Float32Array, 2: Uint8Array, 3: Int8Array, 4: Uint16Array, 5: Int16Array },
  ...{ 6: Int32Array, 7: BigInt64Array, 12: Uint32Array, 13: BigUint64Array },
};

/** Reads a TensorProto with raw data, apart from the reader under test. */
function readTensor(bytes) {
  const shape = [];
  let Elements;
  let raw = [];
  new PbfReader(bytes).readFields((field, _, pbf) => {
    if (field === 1) pbf.readPackedVarint(shape);
    if (field === 2) Elements = ARRAYS[pbf.readVarint()];
    if (field === 9) raw = pbf.readBytes();
  });
  return tensor(new Elements(Uint8Array.from(raw).buffer), { shape });
}

describeShared('data/onnx-node', "ONNX's operator tests", () => {
  const folders = readdirSync(sharedPath('data/onnx-node')).filter((name) =>
    name.startsWith('test_'),
  );

  test('all are there', () => expect(folders.length).toBeGreaterThanOrEqual(41));

  test.each(folders)('%s', (folder) => {
    const read = (file) =>
      readTensor(readShared('data/onnx-node', folder, 'test_data_set_0', file));
    expectNoLeak(() => {
      const graph = loadOnnx(readShared('data/onnx-node', folder, 'model.onnx'));
      const feeds = graph.inputs.map((name, at) => [name, read(`input_${at}.pb`)]);
      const outputs = graph.compile().run(Object.fromEntries(feeds));
      expect(Object.values(outputs).map(toPlain)).toEqual([toPlain(read('output_0.pb'))]);
    });
  });
});
