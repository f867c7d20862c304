/** The part of the web's `Worker` that Emscripten's thread pool uses. */
export interface PoolWorker {
  onmessage: ((event: MessageEvent) => void) | null;
  postMessage(message: unknown): void;
  terminate(): void;
  /** Lets the process exit while the worker lives, on hosts such as Node. */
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
  /** False in a service worker, which can still run the threaded module on one thread. */
  hasWorkers: boolean;
  cores(): number;
  /** Compiles the package's threaded module. */
  compileOwn(): Promise<WebAssembly.Module>;
  /** Imports the threaded build's glue, so that single-threaded programs never download it. */
  glue(): Promise<Glue>;
  startWorker(onError: (cause: unknown) => void): PoolWorker;
}

/**
 * The "glue" is the JavaScript that Emscripten generates: a function that instantiates the module.
 */
export type Glue = typeof import('#glue').default;
