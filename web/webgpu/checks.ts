// A GPU op returns before it has run, so its failures come to light later. Each thing that may go
// wrong is a `Check`: either that the device accepts a batch of commands, or that a kernel finds no
// bad input. Every buffer lists the checks that its values depend on, and reading it throws the
// fault of the first check that failed.
import type { ErrorCode } from '../errors.js';

export interface Fault {
  readonly code: ErrorCode;
  readonly message: string;
  /**
   * True if a kernel found bad input, in which case the message names the op. Otherwise the device
   * refused a batch, and the op that reports the fault adds its own name.
   */
  readonly isBadInput?: boolean;
  /**
   * True if an update in place failed and wrote nothing. The values are right, so only one read
   * throws.
   */
  readonly valuesIntact?: boolean;
  /** True after that one read. */
  reported?: boolean;
}

/** The part of a buffer that a kernel binds: its first `bytes`. */
export interface Span {
  readonly buffer: GPUBuffer;
  /** A positive multiple of 16. */
  readonly bytes: number;
}

/**
 * A few words on the GPU. A kernel "raises" a flag by making the first word non-zero, and may put
 * details in the others. Later kernels can test it long before JavaScript hears of the failure.
 */
export interface Flag extends Span {
  /** Where several flags share a buffer, the bits of the first word that count for this one. */
  readonly mask?: number;
}

export interface Check {
  readonly flag?: Flag | undefined;
  /**
   * Called once the batch has run, to work out `fault`. It is then cleared: the check is settled.
   */
  findFault: ((words: Uint32Array) => Fault | undefined) | undefined;
  /** Whether the flag is read back from the GPU, and its words passed to `findFault`. */
  readonly readsFlag?: boolean;
  fault?: Fault | undefined;
}

/** Whether `check` can still make a read fail. */
export function canFailRead({ findFault, fault }: Check): boolean {
  return findFault !== undefined || (fault !== undefined && !fault.reported);
}

/**
 * The first fault that spoils the values. If none does, the first harmless one not yet reported.
 */
export function firstFault(checks: Iterable<Check>): Fault | undefined {
  let harmless: Fault | undefined;
  for (const { fault } of checks) {
    if (fault === undefined || fault.reported) continue;
    if (!fault.valuesIntact) return fault;
    harmless ??= fault;
  }
  return harmless;
}
