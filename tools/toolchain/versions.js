export const EMSCRIPTEN = '4.0.9';
export const HIGHWAY = '1.4.0';
/** conda-forge's Emscripten pulls in Binaryen 117, whose wasm-opt rejects the flags it is given. */
export const BINARYEN = '121';
export const CLANG_TOOLS = '22';
export const DENO = '2.8';
