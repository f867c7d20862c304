// Chooses between the single-threaded and the threaded module, and starts it. What differs between
// hosts is behind `#host`.
import glue, { type MainModule } from '#glue';
import { host } from '#host';
import { kindOf } from '../runtime/plain.js';
import { compileBytes, requireSimd } from './compile.js';
import { initError } from './failure.js';
import { instantiate } from './instantiate.js';
import { instantiateThreaded } from './threads.js';

/** The functions that bindings/ registers. */
export type Bindings = MainModule;

export interface LoadOptions {
  wasm?: string | URL | ArrayBuffer | ArrayBufferView | WebAssembly.Module | undefined;
  threads: number | 'auto';
}

export interface Loaded {
  bindings: Bindings;
  threads: number;
}

/** Each thread is a worker with its own stack, so a slip such as 1e6 must not be attempted. */
export const mostThreads = 256;

function compileOption(
  wasm: LoadOptions['wasm'],
): WebAssembly.Module | Promise<WebAssembly.Module> {
  const origin = 'the wasm option';
  if (ArrayBuffer.isView(wasm) && wasm.buffer.byteLength > 0) {
    const bytes = new Uint8Array(wasm.buffer, wasm.byteOffset, wasm.byteLength);
    return compileBytes(bytes.slice(), origin);
  }
  // A type tag, unlike instanceof, also recognises objects from another realm, such as Jest's
  // sandbox.
  const tag = kindOf(wasm);
  if (tag === 'WebAssembly.Module') return wasm as WebAssembly.Module;
  if (tag === 'String' || tag === 'URL') return host.compileAt(wasm as string | URL);
  if (tag.endsWith('ArrayBuffer') && (wasm as ArrayBuffer).byteLength > 0) {
    return compileOption(new Uint8Array(wasm as ArrayBuffer));
  }
  throw initError(
    `${origin} (${tag}) holds no module`,
    'Pass the URL, the bytes or the WebAssembly.Module of strew/strew.wasm',
  );
}

/** Only the threaded build imports its memory, since its workers share it. */
const isThreaded = (module: WebAssembly.Module) =>
  WebAssembly.Module.imports(module).some(({ kind }) => kind === 'memory');

async function loadSingle(module?: WebAssembly.Module): Promise<Loaded> {
  return { bindings: await instantiate(glue, module ?? (await host.compileOwn())), threads: 1 };
}

async function loadThreaded(threads: number, module?: WebAssembly.Module): Promise<Loaded> {
  return { bindings: await instantiateThreaded(host.threads, threads, module), threads };
}

/** Instantiates the build that suits `options`, with `threads - 1` workers ready for pthreads. */
export async function load({ wasm, threads }: LoadOptions): Promise<Loaded> {
  requireSimd();
  const auto = threads === 'auto';
  const count = auto ? Math.min(host.threads?.cores() ?? 1, mostThreads) : threads;

  if (wasm === undefined) {
    if (count === 1) return loadSingle();
    return auto ? loadThreaded(count).catch(() => loadSingle()) : loadThreaded(count);
  }

  const module = await compileOption(wasm);
  if (isThreaded(module)) {
    const attempt = loadThreaded(count, module);
    return auto ? attempt.catch(() => loadThreaded(1, module)) : attempt;
  }
  if (auto || count === 1) return loadSingle(module);
  throw initError(
    `threads is ${count}, but the wasm option is the single-threaded module`,
    'Pass strew/strew-threads.wasm instead',
  );
}
