// The page's end of calls to a worker.
import { assetUrl } from './assets.js';
import type { Reply } from './worker-side.js';

type Methods = Record<string, (...args: never[]) => unknown>;

export interface Remote<Api extends Methods> {
  call<Name extends keyof Api>(
    method: Name,
    ...args: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>>;
  /** Ends the worker. Calls in progress, and any later ones, fail. */
  stop(): void;
}

/** Starts the worker.ts of one part of the page. */
export function startWorker<Api extends Methods>(part: string): Remote<Api> {
  const worker = new Worker(assetUrl(`${part}-worker.js`), { type: 'module', name: part });
  const waiting = new Map<number, (reply: Reply) => void>();
  let lastId = 0;
  let failure: string | undefined;

  function fail(error: string): void {
    failure = error;
    worker.terminate();
    for (const [id, settle] of waiting) settle({ id, error });
  }
  worker.addEventListener('message', ({ data }: MessageEvent<Reply>) => {
    waiting.get(data.id)?.(data);
  });
  worker.addEventListener('error', ({ message }) => {
    fail(`The worker failed: ${message || 'it did not load'}`);
  });

  return {
    call: (method, ...args) =>
      new Promise((resolve, reject) => {
        if (failure !== undefined) throw new Error(failure);
        const id = ++lastId;
        waiting.set(id, (reply) => {
          waiting.delete(id);
          if ('error' in reply) reject(new Error(reply.error));
          else resolve(reply.result as never);
        });
        worker.postMessage({ id, method, args });
      }),
    stop: () => fail('The worker was stopped'),
  };
}
