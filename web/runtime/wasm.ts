// Access to the running wasm instance: its exported functions, views of its heap, and its errors.
import { type ErrorCode, StrewError } from '../errors.js';
import { dimsLayout, errorCodes, exchangeLayout } from '../generated/boundary.js';
import type { Bindings } from '../load/index.js';

export { maxRank } from '../generated/boundary.js';

/**
 * The wasm exports. They are undefined until `init` has finished, so every public function must
 * call `requireInit` first.
 */
export let bindings: Bindings;
/**
 * The address of the exchange block: a fixed C++ struct through which frequent calls pass their
 * arguments, results and errors without allocating.
 */
export let exchange = 0;
/**
 * An upper bound, in 32-bit words, on the size of any C++ struct that JavaScript reads directly.
 */
const structWords = 1024;
let memory: WebAssembly.Memory;
let wordView: Int32Array = new Int32Array(0);
let doubleView: Float64Array = new Float64Array(0);

export function attach(loaded: Bindings): void {
  bindings = loaded;
  memory = loaded.wasmMemory;
  exchange = loaded.exchangeAddress() >>> 0;
}

export function requireInit(op: string): void {
  if (exchange === 0) throw new StrewError('init', `${op}: call \`await init()\` first`);
}

/**
 * The heap's buffer. Any call that allocates may grow the heap and replace this buffer, so never
 * keep the buffer, or a view of it, across such a call.
 */
export function heap(): ArrayBufferLike {
  return memory.buffer;
}

/**
 * The heap as 32-bit words, in a view that covers at least the struct at `address`. When the heap
 * grows, an older view becomes empty or, with threads, stays too short. Checking its length catches
 * both cases, and is faster than reading `memory.buffer`.
 */
export function words(address: number = exchange): Int32Array {
  if ((address >>> 2) + structWords >= wordView.length) {
    wordView = new Int32Array(memory.buffer);
    doubleView = new Float64Array(memory.buffer);
  }
  return wordView;
}

/** The heap as doubles, in a view that covers at least the exchange block. */
export function doubles(): Float64Array {
  words();
  return doubleView;
}

export function wordAt(address: number): number {
  return (words(address)[address >>> 2] as number) >>> 0;
}

/** Reads the C++ shape at `address`. No size may be unknown, so the low word of each is enough. */
export function readDims(address: number): number[] {
  const heap = words(address);
  const dims = new Array<number>(heap[(address + dimsLayout.rank) >>> 2] as number);
  const first = (address + dimsLayout.values) >>> 2;
  for (let axis = 0; axis < dims.length; axis++) dims[axis] = heap[first + 2 * axis] as number;
  return dims;
}

function failure(code: number, op: string | undefined): StrewError {
  const bytes = new Uint8Array(memory.buffer, wordAt(exchange + exchangeLayout.failure_message));
  // The bytes are copied because a browser's TextDecoder refuses shared memory.
  const cause = new TextDecoder().decode(bytes.slice(0, bytes.indexOf(0)));
  return new StrewError(errorCodes[code - 1] as ErrorCode, op ? `${op}: ${cause}` : cause);
}

/**
 * Wrap each call of a binding that can fail in this. It throws the error that the call left in the
 * exchange block, or else returns `result`. The message starts with `op`; pass undefined if C++ has
 * already named the op or node.
 */
export function checked<T>(op: string | undefined, result: T): T {
  const code = wordAt(exchange + exchangeLayout.failure_code);
  if (code !== 0) throw failure(code, op);
  return result;
}
