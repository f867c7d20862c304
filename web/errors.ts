/** The kind of failure that a {@link StrewError} reports. */
export type ErrorCode =
  | 'shape'
  | 'dtype'
  | 'index'
  | 'argument'
  | 'disposed'
  | 'memory'
  | 'device'
  | 'graph'
  | 'format'
  | 'init';

/**
 * The error that every failure in strew throws. Its message names the op, the offending value, and
 * what would be right. A failed call changes no tensor, and the library remains usable.
 */
export class StrewError extends Error {
  override readonly name = 'StrewError';

  /** The kind of failure, for programs to branch on. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

/** @internal The text of whatever was thrown. */
export function messageOf(cause: unknown): string {
  return (cause as Partial<Error> | undefined)?.message ?? String(cause);
}
