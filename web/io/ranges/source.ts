/** What a source is told about the request that it serves. */
export interface Attempt {
  /** The op, and the tensor if there is one, for messages. */
  where: string;
  /** Aborts when the bytes are no longer wanted. */
  signal: AbortSignal;
  /** Says that the request is still making progress. */
  progressed(): void;
}

/** A file that is read in parts. */
export interface Source {
  /** The file's length, if it can be told. It is known after the first read. */
  length: number | undefined;
  /** The bytes from `start` up to `end`; fewer only where the file ends. */
  read(start: number, end: number, attempt: Attempt): Promise<Uint8Array>;
}
