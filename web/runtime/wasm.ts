// The running wasm instance: its bindings, views of its heap, and its failures.
import { type ErrorCode, StrewError } from '../errors.js';
import type { Bindings } from '../load/index.js';

export const maxRank = 8;

/** Byte offsets into the C++ structs, which bindings/core.cc asserts. */
export const layout = {
  dimsValues: 8,
  dimsBytes: 72,
  tensorDType: 72,
  scalars: 8,
  lists: 120,
  outputs: 480,
  inputs: 488,
  inlineInputs: 492,
  inlineInputCount: 4,
} as const;

/** In the order of `Code` in C++, where 0 is success. */
const errorCodes: readonly ErrorCode[] = ['shape', 'dtype', 'index', 'argument', 'memory', 'graph'];

/** Undefined until `init` is done; `requireInit` guards every way in. */
export let bindings: Bindings;
/** The address of the block through which calls pass their arguments. */
export let exchange = 0;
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
  if ((address >>> 2) + 128 >= wordView.length) {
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

/** Reads the zero-terminated UTF-8 text at `address`. */
export function readText(address: number): string {
  const bytes = new Uint8Array(memory.buffer, address >>> 0);
  // A copy, because browsers do not decode shared memory.
  return new TextDecoder().decode(bytes.slice(0, bytes.indexOf(0)));
}

/** The error for a binding's non-zero status. `op` is left out where C++ has named the place. */
export function failure(status: number, op?: string): StrewError {
  const cause = readText(bindings.failureMessage());
  return new StrewError(errorCodes[status - 1] as ErrorCode, op ? `${op}: ${cause}` : cause);
}

/** The handle that the last successful call left in `slot`. The caller now owns it. */
export function outputHandle(slot = 0): number {
  return (words()[((exchange + layout.outputs) >>> 2) + slot] as number) >>> 0;
}
