import { encodeModel } from '../../../demo/site/onnx-writer.js';
import { MARKUP } from '../support/part.js';

const vector = { dtype: 'float32', shape: [4] };

const modelOf = (nodes, constants = {}) =>
  encodeModel('test', {
    inputs: { [MARKUP]: vector, ids: { dtype: 'int64', shape: [4] } },
    constants,
    nodes,
    outputs: { [nodes.at(-1)[0]]: vector },
  });

const titles = (part, selector) => part.texts(`${selector} text:not(.detail)`);

export function graphTests(demo) {
  test('the samples show what was fused, and where each step ran', async () => {
    const part = await demo.part('graph');
    for (const [name, fused, steps] of [
      ['Message passing', ['gather', 'mul', 'scatterNdUpdate'], 'gatherReduce matmul relu'],
      [
        'Recommender',
        ['gather', 'mul', 'sum', 'gather', 'mul', 'sum', 'sigmoid'],
        'embeddingBag fused',
      ],
      ['Classifier', ['gather', 'mean', 'add', 'softmax'], 'embeddingBag matmul fused'],
    ]) {
      await part.radio(name).check();
      await part.idle();
      expect(await titles(part, '.before [data-kind=fused]')).toEqual(fused);
      expect(await titles(part, '.after [data-kind=fused]')).toEqual(
        steps.match(/gatherReduce|embeddingBag|fused/g),
      );
      expect((await part.texts('tbody b')).join(' ')).toBe(steps);
      expect(new Set(await part.texts('.badge'))).toEqual(new Set(['wasm']));
    }
    expect(await part.figure('Ops to steps')).toBe('5 → 3');
    expect(await part.figure('Values never stored')).toMatch(/^4\.[12]\d?M$/);
    expect(await part.text('.listing code')).toMatch('program.explain()');

    await part.radio('WebGPU').check();
    await part.idle();
    expect(await part.text('.problem')).toBe('');
    expect(new Set(await part.texts('.badge'))).toEqual(new Set(['webgpu']));
  });

  test("a dropped model's names are shown as text, and its unused op is marked", async () => {
    const part = await demo.part('graph');
    const nodes = [
      ['unused', 'Exp', [MARKUP]],
      ['a+b', 'Gather', [MARKUP, 'ids']],
      ['y', 'ReduceSum', ['a+b']],
    ];
    await part.drop({ [`${MARKUP}.onnx`]: modelOf(nodes) });
    expect(await part.texts('tbody code')).toEqual([`y = embeddingBag(${MARKUP}, ids)`]);
    expect(await titles(part, '.after')).toEqual([MARKUP, 'ids', 'embeddingBag']);
    expect(await titles(part, '.before [data-kind=fused]')).toEqual(['gather', 'sum']);
    expect(await titles(part, '.before [data-kind=spared]')).toEqual(['exp']);
    expect(await part.find('mark').count()).toBe(0);
  });

  test('a long model is cut short, saying so', async () => {
    const part = await demo.part('graph');
    const nodes = Array.from({ length: 1000 }, (_, at) => [
      `n${at}`,
      'Transpose',
      [at === 0 ? MARKUP : `n${at - 1}`],
    ]);
    await part.upload('long.onnx', modelOf(nodes));
    expect(await part.figure('Ops to steps')).toBe('1,000 → 1,000');
    expect(await part.text('.before p')).toBe('Showing 101 of 1,002 nodes.');
    expect(await part.text('tbody tr:last-child')).toBe('and 800 more');
  });

  test("a model that cannot load or run shows the library's message", async () => {
    const part = await demo.part('graph');
    await part.upload('noise.onnx', [255, 255, 255]);
    expect(await part.text('.problem')).toMatch(/^noise.onnx: loadOnnx: /);
    await part.upload('conv.onnx', modelOf([['y', MARKUP, [MARKUP]]]));
    expect(await part.text('.problem')).toMatch(`no bridge: ${MARKUP}`);

    const seven = { dtype: 'int64', shape: [4], data: BigInt64Array.of(0n, 1n, 2n, 7n) };
    await part.upload('index.onnx', modelOf([['y', 'Gather', [MARKUP, 'seven']]], { seven }));
    expect(await part.text('.problem')).toMatch(/did not run.*indices\[3\] is 7/);
    expect(await titles(part, '.before')).toEqual([MARKUP, 'seven', 'ids', 'gather']);
    expect(await part.find('mark').count()).toBe(0);
  });
}
