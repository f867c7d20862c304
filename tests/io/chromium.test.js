// Chromium's TextDecoder refuses views of shared and resizable buffers, which Node's takes.
import { model, node, tensorProto } from '../onnx/writer.js';
import { describeWithChromium, launchChromium } from '../support/browser.js';
import { serve } from '../support/server.js';
import { entry, npy, safetensors, zip } from './files.js';

const PAIR = npy('|u1', [2], [7, 8]);
const FILES = {
  npy: PAIR,
  npz: zip({ 'größe.npy': PAIR }),
  stored: zip({ 'größe.npy': PAIR }, 0),
  safetensors: safetensors({ größe: entry('U8', [2], 0, 2) }, [7, 8]),
  onnx: model({
    initializers: [
      tensorProto('x', 'float32', [2], [9, Float32Array.of(7, 4)]),
      tensorProto('at', 'int64', [1], [7, 1]),
      tensorProto('by', 'float32', [1], [4, { float: 2 }]),
    ],
    nodes: [node('ScatterElements', ['x', 'at', 'by'], 'größe', { reduction: 'mul' })],
    outputs: ['größe'],
  }),
};

/** Runs in the page. */
async function readEach([files, kind]) {
  await (await import('strew')).init();
  const { readNpy, readNpz, readSafetensors } = await import('strew/io');
  const { loadOnnx } = await import('strew/onnx');
  const view = (bytes) => {
    const size = bytes.length + 1;
    const buffer =
      kind === 'shared'
        ? new SharedArrayBuffer(size)
        : new ArrayBuffer(size, { maxByteLength: 2 * size });
    new Uint8Array(buffer).set(bytes, 1);
    return new Uint8Array(buffer, 1);
  };
  return [
    readNpy(view(files.npy)),
    readNpz(view(files.npz)).größe,
    readNpz(view(files.stored)).größe,
    readSafetensors(view(files.safetensors)).größe,
    loadOnnx(view(files.onnx)).compile().run().größe,
  ].map((x) => x.toArray());
}

describeWithChromium('in Chromium', () => {
  let browser;
  let server;
  beforeAll(async () => {
    server = await serve({ isolated: true });
    browser = await launchChromium({ webgpu: false });
  });
  afterAll(() => Promise.all([browser?.close(), server?.close()]));

  test.each(['shared', 'resizable'])('every reader takes a view of a %s buffer', async (kind) => {
    const page = await browser.newPage();
    await page.goto(`${server.url}/blank.html`);
    const files = Object.entries(FILES).map(([name, bytes]) => [name, [...bytes]]);
    const results = await page.evaluate(readEach, [Object.fromEntries(files), kind]);
    expect(results).toEqual(files.map(() => [7, 8]));
  });
});
