// ONNX's own operator tests, for every op that has a bridge.
import { beforeAll, expect, test } from '@jest/globals';
import { init, tensor } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { parseCases } from '../support/cases.js';
import { assertClose } from '../support/compare.js';
import { expectNoLeak, toPlain } from '../support/expect.js';
import { describeShared, readShared } from '../support/shared.js';

beforeAll(() => init());

describeShared('cases/onnx-node.jsonl', "ONNX's operator cases", () => {
  const cases = parseCases(readShared('cases/onnx-node.jsonl').toString());

  test('all are there', () => expect(cases.length).toBeGreaterThanOrEqual(501));

  test.each(cases)('$name', ({ model, inputs, outputs }) => {
    expectNoLeak(() => {
      const graph = loadOnnx(Buffer.from(model, 'base64'));
      const feeds = inputs.map(({ data, ...form }, at) => [graph.inputs[at], tensor(data, form)]);
      const results = graph.compile().run(Object.fromEntries(feeds));
      expect(graph.outputs).toHaveLength(outputs.length);
      for (const [at, name] of graph.outputs.entries()) {
        assertClose(name, toPlain(results[name]), outputs[at], 4);
      }
    });
  });
});
