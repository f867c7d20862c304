/** A part of a file. `end` is exclusive. */
export interface Range {
  start: number;
  end: number;
}

/** What a source needs for one read, apart from the range. */
export interface ReadContext {
  /** The prefix for error messages: the function's name, and the tensor's if there is one. */
  where: string;
  /** Aborts when the bytes are no longer wanted. */
  signal: AbortSignal;
  /**
   * Takes the next bytes of the range, copies those that are wanted, and restarts the timeout.
   * Throws if the read has been aborted.
   */
  receive(bytes: Uint8Array): void;
}

/** A file that is read in parts. */
export interface Source {
  /** The file's length, if it is known. A function never tells it, and a server may not. */
  readonly length: number | undefined;
  /** How many requests one read counts as, under `maxRequests`. */
  readonly requestsPerRead: number;
  /** Gives `receive` the bytes from `start` up to `end`; fewer only where the file ends. */
  read(start: number, end: number, context: ReadContext): Promise<void>;
}
