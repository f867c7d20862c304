import { readFileSync } from 'node:fs';
import { zipSync } from 'fflate';
import { encodeModel } from '../../../demo/site/onnx-writer.js';
import { model, node, tensorProto, valueInfo } from '../../onnx/writer.js';
import { describeShared, sharedPath } from '../../support/shared.js';
import { classifier } from '../../tflite/writer.js';
import { npy } from '../support/npy.js';
import { MARKUP } from '../support/part.js';
import { PHONE } from '../support/touch.js';

const vector = { dtype: 'float32', shape: [4] };

const modelOf = (nodes, constants = {}) =>
  encodeModel('test', {
    inputs: { [MARKUP]: vector, ids: { dtype: 'int64', shape: [4] } },
    constants,
    nodes,
    outputs: { [nodes.at(-1)[0]]: vector },
  });

/** A layer whose weights are in another file, under a path. */
const LAYER = model({
  inputs: [valueInfo('x', 'float32', ['batch', 2])],
  initializers: [
    tensorProto(
      'w',
      'float32',
      [2, 2],
      [
        13,
        [
          [1, 'location'],
          [2, 'weights/layer.onnx.data'],
        ],
      ],
      [14, 1],
    ),
  ],
  nodes: [
    node('Gemm', ['x', 'w', 'x'], 'h'),
    node('Relu', ['h'], 'positive'),
    node('Shape', ['x'], 'shape'),
    node('Reshape', ['positive', 'shape'], 'y'),
  ],
});
const WEIGHTS = new Uint8Array(Float32Array.of(1, 2, 3, -4).buffer);

/** Two inputs that no type or shape tells apart. */
const PAIR = model({
  inputs: ['left', 'right'].map((name) => valueInfo(name, 'int32', ['n'])),
  nodes: [node('Sub', ['left', 'right'], 'y')],
});

/** A high power of a matrix, which is slow if that is large. */
const powerOf = (shape) =>
  model({
    inputs: [valueInfo('n0', 'float32', shape)],
    nodes: Array.from({ length: 200 }, (_, at) => node('MatMul', [`n${at}`, 'n0'], `n${at + 1}`)),
    outputs: ['n200'],
  });

const titles = (part, selector) => part.texts(`${selector} > text:not(.detail)`);
export function graphTests(demo) {
  test('the samples show what was fused, and where each step ran', async () => {
    const part = await demo.shared('graph');
    for (const [name, fused, steps] of [
      ['Message passing', 'Gather Mul ScatterND', 'gatherReduce matmul relu'],
      ['Recommender', 'Gather Mul ReduceSum Gather Mul ReduceSum Sigmoid', 'embeddingBag fused'],
      ['Classifier', 'Gather ReduceMean Add Softmax', 'embeddingBag matmul fused'],
    ]) {
      await part.choose(name);
      expect((await titles(part, '.before [data-kind=fused]')).join(' ')).toBe(fused);
      expect(await titles(part, '.after [data-kind=fused]')).toEqual(
        steps.match(/gatherReduce|embeddingBag|fused/g),
      );
      expect((await part.texts('tbody b')).join(' ')).toBe(steps);
      expect(new Set(await part.texts('.badge'))).toEqual(new Set(['wasm']));
    }
    expect(await part.texts('.before .region')).toEqual(['1', '1', '2', '2']);
    expect(await part.texts('.types')).toEqual(['Gather, ReduceMean', 'MatMul', 'Add, Softmax']);
    expect(await part.figure('Ops to steps')).toBe('5 → 3');
    expect(await part.figure('Values never stored')).toMatch(/^4\.[12]\d?M$/);
    expect(await part.text('.listing code')).toMatch('program.explain()');

    await part.root.getByLabel('Size 0 of tokens').fill('3');
    await part.button('Run at these sizes').click();
    await part.idle();
    expect(await part.text('.outputs code')).toBe('classes float32 [3, 4]');
    await part.choose('WebGPU');
    expect(await part.text('.problem')).toBe('');
    expect(new Set(await part.texts('.badge'))).toEqual(new Set(['webgpu']));
    await part.choose('auto');
  });

  test("a model's weights and inputs may follow it, and its ops keep their names", async () => {
    const part = await demo.shared('graph');
    await part.drop({ 'layer.onnx': LAYER }, 'h1');
    expect(await part.problem()).toBe(
      'layer.onnx: its weights are in layer.onnx.data. Drop or open that file too.',
    );
    await part.drop({ 'layer.onnx.data': WEIGHTS }, 'h1');
    expect(await titles(part, '.before [data-kind]')).toEqual([
      'x',
      'w',
      'Gemm',
      'Relu',
      'Shape',
      'Reshape',
    ]);
    expect((await part.texts('.types')).slice(0, 2)).toEqual(['Gemm', 'Gemm, Relu']);
    expect(await part.text('.inputs small')).toMatch(/^Made up/);
    for (const label of ['Run with fusion', 'Run, storing every value'])
      expect(await part.figure(label)).toMatch(/^[\d.]+ [mµ]?s/);

    await part.drop({ 'output_0.npy': await npy([[0, 0]]), 'batch.npy': await npy([[1, 1]]) });
    expect(await part.text('.inputs small')).toBe('From batch.npy, cast from float64');
    expect(await part.text('.outputs small')).toBe('5, 0');
    expect(await part.text('.unused')).toMatch('Not used: output_0.npy');
    await part.upload('x.npy', await npy([1, 2, 3]));
    expect(await part.problem()).toBe('x.npy has shape [3], but the input x takes [?, 2].');
    await part.select('Values of x', 'Made up');
    await part.root.getByLabel('Size 0 of x').focus();
    await part.page.keyboard.press('Enter');
    await part.idle();
    expect(await part.focused()).toBe('Size 0 of x');
    expect([await part.problem(), await part.text('.outputs code')]).toEqual([
      '',
      'y float32 [8, 2]',
    ]);
  });

  test('weights may come first, and inputs wait with a model that lacks them', async () => {
    const part = await demo.shared('graph');
    await part.choose('Classifier');
    await part.drop({ 'layer.onnx.data': WEIGHTS });
    expect(await part.problem()).toBe('');
    expect(await part.text('.notice')).toMatch('Holding layer.onnx.data');
    await part.drop({ 'layer.onnx': LAYER });
    expect([await part.problem(), await part.text('.notice')]).toEqual(['', '']);

    await part.choose('Classifier');
    await part.drop({ 'layer.onnx': LAYER });
    await part.drop({ 'input_0.npy': await npy([[1, 1]]) });
    expect(await part.problem()).toMatch('its weights are in layer.onnx.data. ');
    await part.drop({ 'other.data': WEIGHTS });
    expect(await part.problem()).toMatch('its weights are in layer.onnx.data, not in other.data.');
    await part.drop({ 'layer.onnx.data': WEIGHTS });
    expect(await part.text('.outputs small')).toBe('5, 0');
  });

  test('a model that failed or was given up takes no later drop, and a second is named', async () => {
    const part = await demo.shared('graph');
    await part.drop({ 'cut.onnx': LAYER.slice(0, 40) });
    await part.drop({ 'm.pt': zipSync({}) });
    expect(await part.problem()).toMatch(/^m.pt: this is not a model that strew reads/);
    await part.drop({ 'layer.onnx': LAYER });
    await part.choose('Classifier');
    await part.drop({ 'layer.onnx.data': WEIGHTS });
    expect((await part.chosen())[0]).toBe('Classifier');
    await part.drop({ 'a.onnx': PAIR, 'b.onnx': LAYER });
    expect(await part.text('.notice')).toMatch(/^Not opened: b.onnx/);
    await part.upload('empty.tflite', []);
    expect(await part.problem()).toMatch('not TFLite: it is empty');
  });

  test('an array dropped in the margin goes to the model in view, and the page stays', async () => {
    const part = await demo.shared('graph');
    await part.upload('pair.onnx', PAIR);
    await part.find('.stage').evaluate((stage) => stage.scrollIntoView());
    const { y } = await part.root.boundingBox();
    await part.drop({ 'right.npy': await npy([1], 'int32') }, 'body');
    expect(await part.texts('.inputs small')).toContain('From right.npy');
    expect((await part.root.boundingBox()).y).toBe(y);
  });

  test('each file finds its own input, and none replaces another in silence', async () => {
    const part = await demo.shared('graph');
    const bytes = await npy([1], 'int32');
    await part.upload('pair.onnx', PAIR);
    for (const [dropped, held, note] of [
      [['a'], ['a'], /^A guess: a.npy is left. The menus change it.$/],
      [['b'], ['a', 'b'], /change it.$/],
      [['b'], ['a', 'b'], /change it.$/],
      [['c'], ['c', 'b'], / c.npy replaced a.npy as left.$/],
      [['d_1', 'd_0'], ['d_0', 'd_1'], /replaced/],
      [['e_2', 'e_1'], ['e_1', 'e_2'], /replaced/],
      [['input_2', 'input_1'], ['input_1', 'input_2'], /replaced/],
      [['left_1'], ['left_1', 'input_2'], /replaced/],
    ]) {
      await part.drop(Object.fromEntries(dropped.map((name) => [`${name}.npy`, bytes])));
      expect((await part.texts('.inputs small')).join(' ').match(/(?<=From )\w+/g)).toEqual(held);
      expect(await part.text('.unused')).toMatch(note);
    }
  });

  test('a guess at which file is which input is shown, and can be changed', async () => {
    const part = await demo.shared('graph');
    const names = ['input_ids', 'attention_mask'];
    await part.drop({
      'text.onnx': model({
        inputs: names.map((name) => valueInfo(name, 'int32', ['n'])),
        nodes: [node('Sub', names, 'y')],
      }),
      'mask.npy': await npy([1], 'int32'),
      'tokens.npy': await npy([8], 'int32'),
    });
    expect(await part.text('.outputs small')).toBe('7');
    expect(await part.text('.unused')).toMatch(
      /^A guess: mask.npy is attention_mask and tokens.npy/,
    );
    await part.select('Values of input_ids', 'mask.npy');
    expect([await part.text('.outputs small'), await part.text('.unused')]).toEqual(['-7', '']);
  });

  test('a model that does not load leaves nothing of the last, and takes other weights', async () => {
    const part = await demo.shared('graph');
    const x = await npy([[1, 1]]);
    await part.upload('pair.onnx', PAIR);
    await part.drop({ 'layer.onnx': LAYER, 'layer.onnx.data': WEIGHTS.slice(0, 5), 'x.npy': x });
    expect(await part.problem()).toMatch(/^layer.onnx: .*the right file of weights.$/);
    expect(await part.find('.tensors li, .diagram svg, tbody tr, .figures dd').count()).toBe(0);
    // These load, but are as wrong.
    await part.drop({ 'layer.onnx.data': new Uint8Array(16) });
    expect([await part.problem(), await part.text('.outputs small')]).toEqual(['', '1, 1']);
    await part.drop({ 'layer.onnx.data': WEIGHTS });
    expect(await part.text('.outputs small')).toBe('5, 0');
  });

  test('made-up ids are not all padding', async () => {
    const part = await demo.shared('graph');
    const nodes = [
      ['real', 'Cast', ['ids'], { to: 1 }],
      ['y', 'Div', ['real', 'real']],
    ];
    await part.upload('mean.onnx', modelOf(nodes));
    expect(await part.text('.outputs small')).toBe('1, 1, 1, 1');
  });

  describeShared('data/models', "PyTorch's exports", () => {
    test('the ops of a loop that became an embeddingBag are shown as fused', async () => {
      const part = await demo.shared('graph');
      const path = sharedPath('data/models/bag_mean_padding_dynamo/model.onnx');
      await part.upload('bag.onnx', readFileSync(path));
      expect(await titles(part, '.before [data-kind=fused]')).toEqual([
        'Gather',
        'Mul',
        'Loop',
        'ConcatFromSequence',
      ]);
    });
  });

  test('on a phone, a wait and a failure are in view of the button that began them', async () => {
    const part = await demo.part('graph', PHONE);
    await part.upload('square.onnx', powerOf(['rows', 'columns']));
    async function runAt(...sizes) {
      for (const [axis, size] of sizes.entries()) {
        await part.root.getByLabel(`Size ${axis} of n0`).fill(`${size}`);
      }
      await part.button('Run at these sizes').click();
    }
    await runAt(2, 3);
    await part.idle();
    expect(await part.problem()).toMatch('The run stopped');
    expect(await part.isInView('.problem')).toBe(true);
    await runAt(2048, 2048);
    expect(await part.isInView('.waiting .button')).toBe(true);
  });

  test('a file that does not suit its input gets the blame', async () => {
    const part = await demo.shared('graph');
    await part.drop({ 'pair.onnx': PAIR, 'feats.npy': await npy([[1]], 'int32') });
    expect(await part.text('.unused')).toBe(
      'No input fits feats.npy (int32 [1, 1]). The model takes left (int32 [?]) and right (int32 [?]).',
    );
    for (const [values, dtype, problem] of [
      [[[1]], 'int32', /^left.npy has shape \[1, 1\], but the input left takes \[\?\].$/],
      [[1], 'float64', /^left.npy holds float64, but the input left takes int32.$/],
      [[1, 2 ** 32 + 3], 'int64', /^left.npy holds 4294967299, but the input left takes int32/],
      [[1, 2], 'int64', /did not run on your left together with right, which this page made up/],
    ]) {
      await part.upload('left.npy', await npy(values, dtype));
      expect(await part.problem()).toMatch(problem);
    }
  });

  test('a TFLite model takes an .npz by the names of its signature', async () => {
    const part = await demo.shared('graph');
    const arrays = {
      'other.npy': await npy([[1]], 'int32'),
      'ids.npy': await npy([[0, 2]], 'int64'),
    };
    await part.drop({ 'model.tflite': classifier(), 'feeds.npz': zipSync(arrays) });
    expect(await titles(part, '.before [data-kind]')).toEqual(
      expect.arrayContaining(['FULLY_CONNECTED', 'TOPK_V2']),
    );
    expect(await part.texts('.outputs small')).toEqual(['3, 2', '1, 0']);
    expect(await part.chosen()).toEqual(['Your file', 'auto']);
  });

  test("a dropped model's names are shown as text, and its unused op is marked", async () => {
    const part = await demo.shared('graph');
    const nodes = [
      ['unused', 'Exp', [MARKUP]],
      ['a+b', 'Gather', [MARKUP, 'ids']],
      ['y', 'ReduceSum', ['a+b']],
    ];
    await part.drop({ [`${MARKUP}.onnx`]: modelOf(nodes) });
    expect(await titles(part, '.after [data-kind]')).toEqual([MARKUP, 'ids', 'embeddingBag']);
    expect(await titles(part, '.before [data-kind=fused]')).toEqual(['Gather', 'ReduceSum']);
    expect(await titles(part, '.before [data-kind=spared]')).toEqual(['Exp']);
    expect(await part.find('mark').count()).toBe(0);
  });

  test('a long model is cut short, saying so', async () => {
    const part = await demo.shared('graph');
    const nodes = Array.from({ length: 1000 }, (_, at) => [
      `n${at}`,
      'Transpose',
      [at === 0 ? MARKUP : `n${at - 1}`],
    ]);
    await part.upload('long.onnx', modelOf(nodes));
    expect(await part.figure('Ops to steps')).toBe('1,000 → 1,000');
    expect(await part.text('.before p:first-child')).toBe('Showing 101 of 1,002 nodes.');
    expect(await part.text('tbody tr:last-child')).toBe('and 800 more');
  });

  test("a model that cannot load or run is explained in a visitor's words", async () => {
    const part = await demo.shared('graph');
    await part.upload('noise.onnx', [255, 255, 255]);
    expect(await part.problem()).toMatch(/^noise.onnx: (?!loadOnnx)/);
    await part.upload('conv.onnx', modelOf([['y', MARKUP, [MARKUP]]]));
    expect(await part.problem()).toMatch(
      /^conv.onnx: it needs ops that strew does not have: <mark>x\. /,
    );
    expect(await part.problem()).not.toMatch('registerBridge');

    await part.upload('reshape.onnx', modelOf([['y', 'Reshape', [MARKUP, 'ids']]]));
    expect(await part.problem()).toMatch(
      /this page had to make up <mark>x and ids.*\nThe run stopped: /,
    );
    expect(await titles(part, '.before [data-kind]')).toEqual([MARKUP, 'ids', 'Reshape']);
    await part.drop({ 'input_1.npy': await npy([1, 2, 1, 2], 'int64') });
    expect([await part.problem(), await part.text('.outputs code')]).toEqual([
      '',
      'y float32 [1, 2, 1, 2]',
    ]);
    expect(await part.find('mark').count()).toBe(0);
  });

  test('a slow model says so, and can be cancelled', async () => {
    const part = await demo.shared('graph');
    const shown = () =>
      Promise.all([part.chosen(), titles(part, '.before [data-kind]'), part.text('.explanation')]);
    await part.choose('Recommender');
    const before = await shown();
    const dropping = part.drop({ 'slow.onnx': powerOf([2048, 2048]) });
    expect(await part.text('.waiting')).toBe('Running slow.onnx…Cancel');
    await part.button('Cancel').click();
    await dropping;
    expect([await part.problem(), await shown()]).toEqual(['Cancelled.', before]);
    await part.choose('Classifier');
    expect(await part.figure('Ops to steps')).toBe('5 → 3');
  });
}
