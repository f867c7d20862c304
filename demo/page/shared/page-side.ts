// The page's end of calls to a worker.
import { assetUrl } from './assets.js';
import { isLibraryMissing, notDownloaded, Setback } from './setback.js';
import type { Progress, Reply } from './worker-side.js';

type Methods = Record<string, (...args: never[]) => unknown>;

export interface Remote<Api extends Methods> {
  call<Name extends keyof Api>(
    method: Name,
    ...args: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>>;
  /** Ends the worker, and fails the calls in progress. The next call starts a new one. */
  stop(): void;
  /** Awaits `call`, but stops the worker if `signal` aborts first: nothing else interrupts one. */
  until<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T>;
}

interface Listeners {
  /** Hears when what the worker held is lost. */
  onEnd?(): void;
  onProgress?(share: number): void;
}

/** The worker.ts of one part of the page. */
export function workerOf<Api extends Methods>(
  part: string,
  { onEnd, onProgress }: Listeners = {},
): Remote<Api> {
  const waiting = new Map<number, { resolve(result: never): void; reject(error: Error): void }>();
  let worker: Worker | undefined;
  let lastId = 0;

  function end(error: Error): void {
    worker?.terminate();
    worker = undefined;
    for (const { reject } of waiting.values()) reject(error);
    waiting.clear();
    onEnd?.();
  }

  function settle(reply: Reply): void {
    const call = waiting.get(reply.id);
    if ('result' in reply) call?.resolve(reply.result as never);
    else if (isLibraryMissing(reply.error)) end(notDownloaded('this part'));
    else call?.reject(new Error(reply.error));
    waiting.delete(reply.id);
  }

  function start(): Worker {
    const started = new Worker(assetUrl(`${part}-worker.js`), { type: 'module', name: part });
    started.addEventListener('message', ({ data }: MessageEvent<Reply | Progress>) =>
      'share' in data ? onProgress?.(data.share) : settle(data),
    );
    started.addEventListener('error', ({ message }) => {
      if (started !== worker) return;
      end(message ? new Setback(`This part stopped: ${message}`) : notDownloaded('this part'));
    });
    return started;
  }

  const stop = (): void => end(new Setback('Stopped.'));
  return {
    call: (method, ...args) =>
      new Promise((resolve, reject) => {
        worker ??= start();
        waiting.set(++lastId, { resolve, reject });
        worker.postMessage({ id: lastId, method, args });
      }),
    stop,
    until(signal, call) {
      signal.throwIfAborted();
      signal.addEventListener('abort', stop);
      return call().finally(() => signal.removeEventListener('abort', stop));
    },
  };
}
