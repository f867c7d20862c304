// Drives the steps of src/search/clustering.h, and lets the host run its other tasks between them.
import { StrewError } from '../errors.js';
import { scope } from '../runtime/lifetime.js';
import { badArgument, checkOptions, checkSignal } from '../runtime/options.js';
import type { Owner } from '../runtime/owner.js';
import { allocate } from '../runtime/raw.js';
import { bindings, checked } from '../runtime/wasm.js';
import { wholeNumber } from './arguments.js';
import type { Handle } from './engine.js';
import type { ClusterOptions, ClusterResult } from './types.js';
import { addressOf } from './vectors.js';

const OP = 'VectorIndex.cluster';
const MS_BETWEEN_YIELDS = 8;
/** An edge worker's clock stands still while it computes, so the steps are counted too. */
const STEPS_BETWEEN_YIELDS = 16;

/** Browsers delay a timer by 4 ms, or in a hidden tab by a second. They do not delay a message. */
function nextTask(): Promise<unknown> {
  const { setImmediate } = globalThis as {
    setImmediate?: (task: (value: unknown) => void) => void;
  };
  return new Promise((resolve) => {
    if (setImmediate) return setImmediate(resolve);
    if (typeof MessageChannel !== 'function') return void setTimeout(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(0);
  });
}

function readOptions(options: ClusterOptions | undefined, size: number) {
  checkOptions(OP, options, ['recall', 'lists', 'seed', 'onProgress', 'signal']);
  const usualLists = size < 16 ? 1 : Math.round(2 * Math.sqrt(size));
  const { recall = 0.95, lists = usualLists, seed = 0, onProgress, signal } = options ?? {};
  if (!(typeof recall === 'number' && recall > 0 && recall <= 1)) {
    throw badArgument(OP, 'recall', recall, 'a number above 0 and at most 1');
  }
  if (wholeNumber(OP, 'lists', lists, 1) > Math.max(size, 1)) {
    throw badArgument(OP, 'lists', lists, `at most the number of rows, ${size}`);
  }
  wholeNumber(OP, 'seed', seed, 0, Number.MAX_SAFE_INTEGER);
  if (onProgress !== undefined && typeof onProgress !== 'function') {
    throw badArgument(OP, 'onProgress', onProgress, 'a function');
  }
  checkSignal(OP, signal);
  return { recall, lists, seed, onProgress, signal };
}

const busy = new WeakSet<Owner>();

/** Calls `adopt` as the rows move, so that no search can meet new lists with the old probes. */
export async function cluster(
  owner: Owner,
  index: Handle,
  options: ClusterOptions | undefined,
  adopt: (result: ClusterResult) => void,
): Promise<ClusterResult> {
  owner.check(OP, 'index');
  const { recall, lists, seed, onProgress, signal } = readOptions(
    options,
    bindings._strew_index_size(index),
  );
  if (busy.has(owner)) throw new StrewError('argument', `${OP}: an earlier call has not finished`);
  const checkWanted = () => {
    signal?.throwIfAborted();
    owner.check(OP, 'index');
  };
  checkWanted();
  checked(OP, bindings._strew_index_begin_clustering(index, lists, seed));
  busy.add(owner);
  try {
    for (let share = 0; share < 1; ) {
      await nextTask();
      checkWanted();
      const deadline = performance.now() + MS_BETWEEN_YIELDS;
      let steps = 0;
      do share = checked(OP, bindings._strew_index_step_clustering(index));
      while (share < 1 && ++steps < STEPS_BETWEEN_YIELDS && performance.now() < deadline);
      onProgress?.(share);
    }
    checkWanted();
    return scope(() => {
      const figures = allocate(OP, 'float64', [2]);
      checked(OP, bindings._strew_index_finish_clustering(index, recall, addressOf(figures)));
      const [probes, measured] = figures.view() as Float64Array;
      const result = { lists, probes, recall: measured };
      adopt(result);
      return result;
    });
  } finally {
    busy.delete(owner);
    if (!owner.life.disposed) bindings._strew_index_end_clustering(index);
  }
}
