// The running wasm instance: its bindings, views of its heap, and its failures.
import { type ErrorCode, StrewError } from '../errors.js';
import { dimsLayout, errorCodes, exchangeLayout } from '../generated/boundary.js';
import type { Bindings } from '../load/index.js';

export { maxRank } from '../generated/boundary.js';

/** Undefined until `init` is done; `requireInit` guards every way in. */
export let bindings: Bindings;
/** The address of the block through which calls pass their arguments. */
export let exchange = 0;
/** No struct that is read in place is longer. */
const structWords = 1024;
let memory: WebAssembly.Memory;
let wordView: Int32Array = new Int32Array(0);
let doubleView: Float64Array = new Float64Array(0);

export function attach(loaded: Bindings, heap: WebAssembly.Memory): void {
  bindings = loaded;
  memory = heap;
  exchange = loaded.exchangeAddress() >>> 0;
}

export function requireInit(op: string): void {
  if (exchange === 0) throw new StrewError('init', `${op}: call \`await init()\` first`);
}

/** The whole heap. Any call that allocates may replace it, so never keep it or a view of it. */
export function heap(): ArrayBufferLike {
  return memory.buffer;
}

/**
 * The heap as 32-bit words, reaching at least the struct at `address`. Growth leaves an older view
 * empty or, with threads, short; its length shows both more cheaply than `memory.buffer` does.
 */
export function words(address: number = exchange): Int32Array {
  if ((address >>> 2) + structWords >= wordView.length) {
    wordView = new Int32Array(memory.buffer);
    doubleView = new Float64Array(memory.buffer);
  }
  return wordView;
}

/** The heap as doubles, reaching at least the exchange block. */
export function doubles(): Float64Array {
  words();
  return doubleView;
}

export function wordAt(address: number): number {
  return (words(address)[address >>> 2] as number) >>> 0;
}

/** The sizes of the C++ shape at `address`, all of which are known. */
export function readDims(address: number): number[] {
  const heap = words(address);
  const dims = new Array<number>(heap[(address + dimsLayout.rank) >>> 2] as number);
  const first = (address + dimsLayout.values) >>> 2;
  for (let axis = 0; axis < dims.length; axis++) dims[axis] = heap[first + 2 * axis] as number;
  return dims;
}

function failure(code: number, op: string | undefined): StrewError {
  const bytes = new Uint8Array(memory.buffer, wordAt(exchange + exchangeLayout.failure_message));
  // A copy, because browsers do not decode shared memory.
  const cause = new TextDecoder().decode(bytes.slice(0, bytes.indexOf(0)));
  return new StrewError(errorCodes[code - 1] as ErrorCode, op ? `${op}: ${cause}` : cause);
}

/**
 * Passes on the `result` of a binding that can fail, or throws its failure. `op` is undefined where
 * C++ has named the place.
 */
export function checked<T>(op: string | undefined, result: T): T {
  const code = wordAt(exchange + exchangeLayout.failure_code);
  if (code !== 0) throw failure(code, op);
  return result;
}
