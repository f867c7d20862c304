/**
 * Runs a compiled function on the GPU, and tries again after a failure, three times in all. Returns
 * what came of each try. The request for /started marks the end of start-up in the server's log.
 */
export async function gpuJob({ compile, gather, info, init, memory, mul, tensor }) {
  await init();
  if (info().webgpu !== null || memory().gpuBytes !== 0) throw new Error('the GPU is in use');
  await fetch('/started');
  const double = compile((x) => mul(gather(x, [2, 0]), 2));
  const outcomes = [];
  while (outcomes.length < 3) {
    try {
      const x = await tensor([1, 2, 3]).to('webgpu');
      return [...outcomes, [...(await double(x).read())]];
    } catch ({ code, message }) {
      outcomes.push({ code, message });
    }
  }
  return outcomes;
}
