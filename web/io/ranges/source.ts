/** What a source needs to know about one read, apart from the range. */
export interface ReadContext {
  /** The prefix for error messages: the function's name, and the tensor's if there is one. */
  where: string;
  /** Aborts when the bytes are no longer wanted. */
  signal: AbortSignal;
  /** Restarts the read's timeout. Throws if the read has been aborted. */
  reportProgress(): void;
}

/** A file that is read in parts. */
export interface Source {
  /** The file's length. It may be undefined before the first read, and always is for a function. */
  length: number | undefined;
  /** The bytes from `start` up to `end`; fewer only where the file ends. */
  read(start: number, end: number, context: ReadContext): Promise<Uint8Array>;
}
