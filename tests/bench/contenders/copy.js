// The yardstick: a copy that reads and writes as many bytes, in all, as the row must.
import { unsupported } from './unsupported.js';

// (module
//   (import "" "m" (memory 0))
//   (func (export "copy") (param $to i32) (param $from i32) (param $bytes i32)
//     (memory.copy (local.get $to) (local.get $from) (local.get $bytes))))
const COPY_MODULE = Uint8Array.from(
  [
    [0, 97, 115, 109, 1, 0, 0, 0],
    [1, 7, 1, 96, 3, 127, 127, 127, 0],
    [2, 7, 1, 0, 1, 109, 2, 0, 0],
    [3, 2, 1, 0],
    [7, 8, 1, 4, 99, 111, 112, 121, 0, 0],
    [10, 14, 1, 12, 0, 32, 0, 32, 1, 32, 2, 252, 10, 0, 0, 11],
  ].flat(),
);
const PAGE = 65536;

/** Both copies give the number of bytes found wrong when they are read, which should be 0. */
const countWrong = (bytes) => [bytes.reduce((wrong, byte) => wrong + (byte !== 1), 0)];

async function onWasm() {
  const module = await WebAssembly.compile(COPY_MODULE);
  async function form(bytes) {
    const pages = Math.ceil(bytes / PAGE);
    const memory = new WebAssembly.Memory({ initial: 2 * pages });
    const { copy } = (await WebAssembly.instantiate(module, { '': { m: memory } })).exports;
    // Untouched pages would all be one page of zeros, which never leaves the cache.
    new Uint8Array(memory.buffer, 0, bytes).fill(1);
    const target = new Uint8Array(memory.buffer, pages * PAGE, bytes);
    const call = () => {
      copy(pages * PAGE, 0, bytes);
      return target.subarray(-PAGE);
    };
    return { call };
  }
  return { name: 'memory.copy', form, download: countWrong };
}

async function onGpu() {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  const { COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
  function copy(from, offset, to) {
    const encoder = device.createCommandEncoder();
    encoder.copyBufferToBuffer(from, offset, to, 0, to.size);
    device.queue.submit([encoder.finish()]);
    return to;
  }
  function form(size) {
    const [from, to] = [0, 1].map(() => device.createBuffer({ size, usage: COPY_SRC | COPY_DST }));
    device.queue.writeBuffer(from, 0, new Uint8Array(size).fill(1));
    const close = () => {
      from.destroy();
      to.destroy();
    };
    return { call: () => copy(from, 0, to), close };
  }
  async function download(buffer) {
    const tail = device.createBuffer({ size: 4, usage: MAP_READ | COPY_DST });
    await copy(buffer, buffer.size - 4, tail).mapAsync(GPUMapMode.READ);
    return countWrong(new Uint8Array(tail.getMappedRange()));
  }
  const finish = () => device.queue.onSubmittedWorkDone();
  return { name: 'copyBufferToBuffer', form, download, finish };
}

export async function load({ device }) {
  const { name, form, ...placement } = await (device === 'webgpu' ? onGpu() : onWasm());
  return {
    ...placement,
    free() {},
    formulations: ({ bytes }) =>
      bytes ? { [name]: () => form(Math.ceil(bytes / 8) * 4) } : unsupported('not a streaming row'),
  };
}
