/** The part of the web's `Worker` that Emscripten's thread pool uses. */
export interface PoolWorker {
  onmessage: ((event: MessageEvent) => void) | null;
  postMessage(message: unknown): void;
  terminate(): void;
  /** Lets the process exit while the worker lives, on hosts where that is a question. */
  unref?(): void;
}

/** What differs between hosts. The build points `#host` at one file of `hosts/`. */
export interface Host {
  /** Compiles the package's single-threaded module. */
  compileOwn(): Promise<WebAssembly.Module>;
  /** Compiles the module at an address that the caller gave. */
  compileAt(address: string | URL): Promise<WebAssembly.Module>;
  /** Runs the file that holds WebGPU's code. After a failure, the next call must try again. */
  importWebGpu(): Promise<unknown>;
  /** Absent where a host has no threads at all. */
  threads?: ThreadHost;
}

export interface ThreadHost {
  cores(): number;
  /** Compiles the package's threaded module. */
  compileOwn(): Promise<WebAssembly.Module>;
  /** The threaded build's glue, which single-threaded users never download. */
  glue(): Promise<Glue>;
  startWorker(onError: (cause: unknown) => void): PoolWorker;
}

/** The function that Emscripten generates to wrap a module. */
export type Glue = typeof import('#glue').default;
