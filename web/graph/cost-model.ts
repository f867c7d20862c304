// What placement believes about the two devices. Times are in microseconds.
//
// Every figure here is ESTIMATED, none measured: the GPU's stand for an ordinary integrated GPU,
// and wasm's for one core of a laptop. Replace them from `npm run bench -- --webgpu` on hardware.

const wasmBytesPerMicrosecond = 8e3; // Estimated: 8 GB/s.
const wasmFlopsPerMicrosecond = 2e4; // Estimated: 20 GFLOP/s.
const threadGain = 0.4; // Estimated: what each further thread adds, as a share of the first.

const gpuBytesPerMicrosecond = 6e4; // Estimated: 60 GB/s.
const gpuFlopsPerMicrosecond = 3e5; // Estimated: 300 GFLOP/s.
const gpuLaunch = 40; // Estimated: one op, JavaScript included.

const uploadBytesPerMicrosecond = 3e3; // Estimated: 3 GB/s.
const downloadBytesPerMicrosecond = 2e3; // Estimated: 2 GB/s.
const downloadWait = 1000; // Estimated: mapping one buffer.

export const wasmTime = (bytes: number, flops: number, threads: number): number =>
  (bytes / wasmBytesPerMicrosecond + flops / wasmFlopsPerMicrosecond) /
  (1 + threadGain * (threads - 1));

export const gpuTime = (bytes: number, flops: number): number =>
  gpuLaunch + bytes / gpuBytesPerMicrosecond + flops / gpuFlopsPerMicrosecond;

export const uploadTime = (bytes: number): number => bytes / uploadBytesPerMicrosecond;

export const downloadTime = (bytes: number): number =>
  downloadWait + bytes / downloadBytesPerMicrosecond;
