// The modules that tools/build/bundle.js supplies.

declare module '#threaded-glue' {
  export { default } from '#glue';
}

/** The entry point for web/webgpu-bundle.ts, which exports nothing. */
declare module '#webgpu' {}

declare module '#embedded-wasm' {
  /** strew.wasm, gzipped, in base64. */
  const base64: string;
  export default base64;
}

declare module '#compiled-wasm' {
  const module: WebAssembly.Module;
  export default module;
}
