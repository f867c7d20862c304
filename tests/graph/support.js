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
