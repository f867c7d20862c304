import { messageOf, StrewError } from '../errors.js';

/** An `init` error that quotes its cause and ends with what to do. */
export function initError(problem: string, advice: string, cause?: unknown): StrewError {
  if (cause === undefined) return new StrewError('init', `init: ${problem}. ${advice}`);
  return new StrewError('init', `init: ${problem} (${messageOf(cause)}). ${advice}`, { cause });
}

export const SERVE_WASM =
  "Serve the package's strew.wasm (with threads, strew-threads.wasm), and pass it as init({ wasm })";

export const USE_AUTO = "Pass threads: 'auto', which runs on one thread there";
