import { StrewError } from '../errors.js';

/** An `init` error that quotes its cause and ends with what to do. */
export function initError(problem: string, advice: string, cause?: unknown): StrewError {
  if (cause === undefined) return new StrewError('init', `init: ${problem}. ${advice}`);
  const reason = (cause as Partial<Error> | null)?.message ?? String(cause);
  return new StrewError('init', `init: ${problem} (${reason}). ${advice}`, { cause });
}

export const SERVE_WASM =
  "Serve the package's strew.wasm (with threads, strew-threads.wasm), and pass it as init({ wasm })";
