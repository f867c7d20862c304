// Failures that come to light after the call has returned. Every buffer lists the checks that its
// values depend on, and a read throws the first that failed.
import type { ErrorCode } from '../errors.js';

export interface Fault {
  readonly code: ErrorCode;
  readonly message: string;
  /** A kernel raised a flag. Otherwise the device refused a batch, and the message names no op. */
  readonly flagged?: boolean;
  /** The values are sound, since the failed op left them alone; one report is enough. */
  readonly once?: boolean;
  reported?: boolean;
}

/** Bytes at the start of a buffer that a kernel can bind. */
export interface Span {
  readonly buffer: GPUBuffer;
  /** A positive multiple of 16. */
  readonly bytes: number;
}

export interface Check {
  /** Its first word turns non-zero on failure, which later kernels can see before the host does. */
  readonly flag?: Span | undefined;
  /** Gives the verdict, given the flag's words if `readsFlag`. Gone once the check is settled. */
  judge: ((words: Uint32Array) => Fault | undefined) | undefined;
  readonly readsFlag?: boolean;
  fault?: Fault | undefined;
}

/** Whether `check` can still make a read fail. */
export function matters({ judge, fault }: Check): boolean {
  return judge !== undefined || (fault !== undefined && !fault.reported);
}

/** The first fault that spoils the values, or else the first that is yet to be reported. */
export function faultAmong(checks: Iterable<Check>): Fault | undefined {
  let notice: Fault | undefined;
  for (const { fault } of checks) {
    if (fault === undefined || fault.reported) continue;
    if (!fault.once) return fault;
    notice ??= fault;
  }
  return notice;
}
