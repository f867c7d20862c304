import * as strew from 'strew';

/** A graph with these inputs, each `[shape, dtype?]`, and these constants, each `[data, dtype?]`. */
export function graphOf(inputs = {}, constants = {}) {
  const graph = new strew.Graph();
  for (const [name, [shape, dtype]] of Object.entries(inputs)) graph.input(name, { shape, dtype });
  for (const [name, [data, dtype]] of Object.entries(constants)) {
    graph.constant(name, data, { dtype });
  }
  return graph;
}

/** Compiles for one output, and runs once. */
export const runFor = (graph, output, feeds) =>
  graph.compile({ outputs: [output] }).run(feeds)[output];

export const opsOf = (program) => program.explain().map(({ op }) => op);

/** 0, 1, 2, … in this shape. */
export const counting = (shape, dtype = 'float32') =>
  strew.reshape(
    strew.arange(
      shape.reduce((a, b) => a * b, 1),
      { dtype },
    ),
    shape,
    { allowZero: true },
  );

/** Runs `body` with room for only so many more bytes of tensors. */
export async function withRoomFor(bytes, body) {
  await strew.init({ maxMemoryBytes: strew.memory().bytes + bytes });
  try {
    return await body();
  } finally {
    await strew.init({ maxMemoryBytes: Infinity });
  }
}

/** Makes an allocation fail, before which everything that can be given up is. */
export async function shedAll() {
  const limit = 2 ** 28;
  const last = strew.zeros([1]);
  await strew.init({ maxMemoryBytes: limit });
  try {
    strew.zeros([limit], { dtype: 'uint8' }).dispose();
  } catch (error) {
    if (error.code !== 'memory') throw error;
  } finally {
    last.dispose();
    await strew.init({ maxMemoryBytes: Infinity });
  }
}
