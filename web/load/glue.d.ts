// Stands in for build/wasm/strew.d.ts until the first build writes it, so that a fresh checkout
// type-checks without the toolchain.

// biome-ignore lint/suspicious/noExplicitAny: only the generated file knows the bindings
export type MainModule = any;

export default function createModule(settings?: unknown): Promise<MainModule>;
