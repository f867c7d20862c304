// The memory that the threaded module shares with its workers.
import { initError, USE_AUTO } from './failure.js';

const PAGES_PER_MIB = 16;

/** The module accepts no less than `INITIAL_MEMORY` in CMakeLists.txt. */
const INITIAL_MIB = 2;

/**
 * A shared memory cannot move, so a host reserves room for its maximum at once. iOS often has too
 * little address space for that, and so smaller maximums are tried in turn.
 */
const MAXIMUMS_MIB = [4096, 2048, 1024, 512, 256];

/** Browsers hide `SharedArrayBuffer` unless the page is isolated, and some hide it even then. */
function whyNotShared(): [cause: string, advice: string] {
  if (globalThis.crossOriginIsolated) {
    return ['but this browser has no SharedArrayBuffer, although the page is isolated', USE_AUTO];
  }
  if (globalThis.isSecureContext === false) {
    return [
      'which a browser allows only in a secure context',
      "Serve the page over HTTPS or from localhost; or pass threads: 'auto'",
    ];
  }
  return [
    'which this host does not allow',
    "In a browser, serve the page with the headers 'Cross-Origin-Opener-Policy: same-origin' and " +
      "'Cross-Origin-Embedder-Policy: require-corp'; or pass threads: 'auto'",
  ];
}

/** Gives the memory with the largest maximum that the host allows, or says why there is none. */
export function createSharedMemory(): WebAssembly.Memory {
  if (typeof SharedArrayBuffer !== 'function') {
    const [cause, advice] = whyNotShared();
    throw initError(`threads need shared memory, ${cause}`, advice);
  }
  let refusal: unknown;
  for (const maximum of MAXIMUMS_MIB) {
    try {
      return new WebAssembly.Memory({
        initial: INITIAL_MIB * PAGES_PER_MIB,
        maximum: maximum * PAGES_PER_MIB,
        shared: true,
      });
    } catch (error) {
      refusal = error;
    }
  }
  const problem = `threads need shared memory, but this host refused even ${MAXIMUMS_MIB.at(-1)} MiB`;
  throw initError(problem, USE_AUTO, refusal);
}
