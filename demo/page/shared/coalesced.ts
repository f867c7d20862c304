/**
 * Gives a function that asks for `job` to run. Requests that come while it runs count as one, so a
 * slow job never builds up a queue. `busy` is marked as such meanwhile.
 */
export function coalesced(job: () => Promise<void>, busy?: Element): () => void {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    busy?.setAttribute('aria-busy', 'true');
    try {
      while (isWanted) {
        isWanted = false;
        await job();
      }
    } finally {
      isRunning = false;
      busy?.setAttribute('aria-busy', 'false');
    }
  };
}
