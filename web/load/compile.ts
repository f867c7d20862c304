// Turns bytes, or a download, into a compiled module. Each failure says what to do about it.
import { initError, SERVE_WASM } from './failure.js';

const WASM_MAGIC = [0, 97, 115, 109];

/** A module whose only content is the type `(v128) -> ()`. */
const SIMD_PROBE = [...WASM_MAGIC, 1, 0, 0, 0, 1, 5, 1, 96, 1, 123, 0];

/** Throws unless this host can run strew's module at all. */
export function requireSimd(): void {
  if (typeof WebAssembly === 'object' && WebAssembly.validate(new Uint8Array(SIMD_PROBE))) return;
  throw initError(
    'this host has no WebAssembly SIMD',
    'Use Chrome 95, Firefox 100, Safari 16.4, Node 20 or later, with WebAssembly enabled',
  );
}

/** Compiles `bytes`. `origin` says where they came from, for error messages. */
export async function compileBytes(
  bytes: Uint8Array<ArrayBuffer>,
  origin: string,
  compile: (
    bytes: BufferSource,
  ) => WebAssembly.Module | Promise<WebAssembly.Module> = WebAssembly.compile,
): Promise<WebAssembly.Module> {
  if (WASM_MAGIC.some((byte, i) => bytes[i] !== byte)) {
    const isHtml = /^\s*</.test(new TextDecoder().decode(bytes.subarray(0, 64)));
    throw initError(`${origin} is ${isHtml ? 'an HTML page, ' : ''}not WebAssembly`, SERVE_WASM);
  }
  try {
    return await compile(bytes);
  } catch (cause) {
    throw initError(
      `${origin} did not compile`,
      "Check that the file is whole, and that any Content-Security-Policy allows 'wasm-unsafe-eval'",
      cause,
    );
  }
}

/** A download may be slow, but one that sends nothing for this long has hung. */
const STALL_MS = 20_000;

async function download(address: string | URL): Promise<Uint8Array<ArrayBuffer>> {
  const controller = new AbortController();
  const startTimer = () =>
    setTimeout(() => controller.abort(new Error(`no data for ${STALL_MS / 1000} s`)), STALL_MS);
  let timer = startTimer();
  try {
    const response = await fetch(address, { signal: controller.signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const watchdog = new TransformStream({
      transform(chunk, stream) {
        clearTimeout(timer);
        timer = startTimer();
        stream.enqueue(chunk);
      },
    });
    return new Uint8Array(await new Response(response.body?.pipeThrough(watchdog)).arrayBuffer());
  } catch (cause) {
    throw initError(`could not fetch ${address}`, SERVE_WASM, cause);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Downloads and compiles. Streaming would gain little at this size, and would demand the right MIME
 * type.
 */
export async function compileFetched(address: string | URL): Promise<WebAssembly.Module> {
  return compileBytes(await download(address), String(address));
}
