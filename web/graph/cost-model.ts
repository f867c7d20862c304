// What placement believes about the two devices.
//
// Every figure here is ESTIMATED, none measured: the GPU's stand for an ordinary integrated GPU,
// and wasm's for one core of a laptop. Replace them from `npm run bench -- --webgpu` on hardware.

/** What is done in a microsecond, and how many of those it takes to start. */
type Pace = [bytes: number, flops: number, latency: number];

/** What each further thread adds, as a share of the first. */
const threadGain = 0.4;

/** @internal */
export function pacesFor(threads: number): [wasm: Pace, gpu: Pace, upload: Pace, download: Pace] {
  const cores = 1 + threadGain * (threads - 1);
  return [
    [8e3 * cores, 2e4 * cores, 0],
    [6e4, 3e5, 40], // Starting one op, JavaScript included.
    [3e3, 0, 0],
    [2e3, 0, 1000], // Mapping one buffer.
  ];
}
