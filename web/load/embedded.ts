import { compileBytes } from './compile.js';

/**
 * Compiles the copy of the module that is embedded in a script, for bundlers that do not copy the
 * .wasm.
 */
export async function compileEmbedded(): Promise<WebAssembly.Module> {
  const { default: base64 } = await import('#embedded-wasm');
  const gzipped = Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream('gzip'));
  return compileBytes(new Uint8Array(await new Response(stream).arrayBuffer()), 'strew.wasm');
}
