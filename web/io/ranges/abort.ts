// Helpers for work that an AbortSignal can end.

/** `setTimeout` fires at once if it is given a longer delay than this. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/**
 * The controllers that abort when a signal does. They share one listener, because Node warns of a
 * leak when a signal has more than ten, and a caller may well pass one signal to many calls.
 */
const followers = new WeakMap<AbortSignal, Set<AbortController>>();

function followersOf(signal: AbortSignal): Set<AbortController> {
  const known = followers.get(signal);
  if (known) return known;
  const controllers = new Set<AbortController>();
  followers.set(signal, controllers);
  signal.addEventListener('abort', () => {
    for (const controller of controllers) controller.abort(signal.reason);
  });
  return controllers;
}

/**
 * Runs `task` with a new controller, which aborts when `outer` does or when the task fails. The
 * promise rejects as soon as the controller aborts, even if the task ignores the signal.
 */
export async function abortable<T>(
  outer: AbortSignal | undefined,
  task: (controller: AbortController) => Promise<T>,
): Promise<T> {
  outer?.throwIfAborted();
  const controller = new AbortController();
  const { signal } = controller;
  const siblings = outer && followersOf(outer).add(controller);
  try {
    return await new Promise<T>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      task(controller).then(resolve, reject);
    });
  } catch (error) {
    controller.abort(error);
    throw error;
  } finally {
    siblings?.delete(controller);
  }
}

/** Calls `callback` in `ms`, or in 24 days if that is sooner. Gives a function that cancels it. */
export function schedule(callback: () => void, ms: number): () => void {
  const timer = setTimeout(callback, Math.min(Math.ceil(ms), MAX_DELAY_MS));
  return () => clearTimeout(timer);
}

/** Waits for `ms`, or rejects when `signal` aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return abortable(
    signal,
    (own) => new Promise((resolve) => own.signal.addEventListener('abort', schedule(resolve, ms))),
  );
}
