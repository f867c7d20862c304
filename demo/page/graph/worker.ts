// Loads a model, runs it, and reports what the compiler and the placer made of it.
import { type Graph, init, type RunOptions, scope, type Tensor } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { messageOf } from '../shared/format.js';
import { medianTime } from '../shared/timing.js';
import { expose } from '../shared/worker-side.js';
import { diagramsOf } from './diagrams.js';
import { makeFeeds } from './feeds.js';

/** A small file can ask for a huge tensor. */
const MOST_BYTES = 2 ** 30;

export type Placement = NonNullable<RunOptions['device']>;

type Tensors = Record<string, Tensor>;

function disposeAll(tensors: Tensors): void {
  for (const tensor of Object.values(tensors)) tensor.dispose();
}

/** Asking for the results that fusion skips, as outputs, has every one of them stored. */
async function runUnfused(graph: Graph, skipped: string[], feeds: Tensors, isTimed: boolean) {
  using program = graph.compile({ outputs: [...graph.outputs, ...skipped] });
  const skippedValues = scope(() => {
    const results = program.run(feeds);
    return skipped.reduce((total, name) => total + results[name].size, 0);
  });
  const ms = isTimed ? await medianTime(() => disposeAll(program.run(feeds))) : undefined;
  return { skippedValues, ms };
}

async function run(graph: Graph, feeds: Tensors, device: Placement) {
  // #region graph
  // graph is loadOnnx(bytes), from 'strew/onnx'.
  using program = graph.compile(); // Prunes, folds constants, and fuses.
  const outputs = await program.runAsync(feeds, { device });
  const steps = program.explain(); // Each is { op, inputs, outputs, device, reason }.
  // #endregion
  disposeAll(outputs);

  const { before, after, skipped } = diagramsOf(graph.nodes(), steps);
  const ms = await medianTime(async () => disposeAll(await program.runAsync(feeds, { device })));
  // From a GPU the extra outputs would have to be downloaded, which would flatter fusion.
  const isOnWasm = steps.every((step) => step.device === 'wasm');
  const unfused =
    skipped.length > 0
      ? await runUnfused(graph, skipped, feeds, isOnWasm).catch(() => undefined)
      : undefined;
  return { before, run: { after, steps, ms, unfused } };
}

const api = {
  /** Throws if the file cannot be loaded. If only the run fails, its nodes are still given. */
  async inspect(model: Blob, indexLimit: number, device: Placement) {
    await init({ maxMemoryBytes: MOST_BYTES });
    using graph = loadOnnx(await model.arrayBuffer());
    let feeds: Tensors = {};
    try {
      feeds = scope(() => makeFeeds(graph, indexLimit));
      return { ...(await run(graph, feeds, device)), failure: undefined };
    } catch (error) {
      return {
        before: diagramsOf(graph.nodes()).before,
        run: undefined,
        failure: messageOf(error),
      };
    } finally {
      disposeAll(feeds);
    }
  },
};

export type GraphApi = typeof api;
export type Inspection = Awaited<ReturnType<GraphApi['inspect']>>;

expose(api);
