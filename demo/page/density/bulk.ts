const MOST_SAMPLES = 8192;

/**
 * The range of the finite elements at `first`, `first + stride` and so on, without the share `tail`
 * at either end. Many elements are sampled. Undefined if none is finite.
 */
export function bulkOf(
  data: Float32Array | Float64Array,
  tail: number,
  first = 0,
  stride = 1,
): [low: number, high: number] | undefined {
  let finite = 0;
  for (let at = first; at < data.length; at += stride) if (Number.isFinite(data[at])) finite++;
  if (finite === 0) return undefined;

  const every = Math.ceil(finite / MOST_SAMPLES);
  const samples = new Float64Array(Math.ceil(finite / every));
  for (let at = first, wait = 0, taken = 0; at < data.length; at += stride) {
    if (!Number.isFinite(data[at]) || wait-- > 0) continue;
    samples[taken++] = data[at];
    wait = every - 1;
  }
  samples.sort();
  const cut = Math.floor(samples.length * tail);
  return [samples[cut], samples[samples.length - 1 - cut]];
}
