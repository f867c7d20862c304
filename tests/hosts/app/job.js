/** The work that every host must do. It takes the modules, since each host imports them its way. */
export async function job(strew, io, options) {
  await strew.init(options);
  const { gather, gatherGrad, scatterNd, scope, StrewError, sum, full, arange } = strew;

  const failure = (call) => {
    try {
      call();
    } catch (error) {
      return error instanceof StrewError ? error.code : String(error);
    }
  };
  // Large enough to grow the heap and to be split among threads.
  const rows = 20_000;
  const large = () =>
    gatherGrad(gather(full([rows, 64], 2), arange(rows)), arange(rows), [rows, 64]);

  // Only WebGPU's code asks for an adapter, so this message shows that the host could load it.
  await strew.init({ gpu: { requestAdapter: async () => null } });
  const noGpu = await strew.gpuDevice().catch((error) => error.message);

  return scope(() => ({
    noGpu,
    ...strew.info(),
    gathered: gather([10, 20, 30], [2, 0]).toArray(),
    scattered: scatterNd([[1], [1], [3]], [10, 20, 5], [4]).toArray(),
    total: sum(large()).item(),
    badIndex: failure(() => gather([10, 20, 30], [3])),
    // These hold only if strew/io shares the core's heap and classes.
    throughFile: gather(io.readNpy(io.writeNpy(arange(4))), [3]).toArray(),
    badFile: failure(() => io.readNpy(new Uint8Array(16))),
  }));
}
