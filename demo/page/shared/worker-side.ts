// A worker's end of the calls that page-side.ts makes.
import { messageOf } from './format.js';

export interface Request {
  id: number;
  method: string;
  args: never[];
}

export type Reply = { id: number; result: unknown } | { id: number; error: string };

export type Progress = { share: number };

/** Tells the page how much of the call in progress is done, from 0 to 1. */
export const reportProgress = (share: number): void => postMessage({ share } satisfies Progress);

/** Answers calls one at a time and in order, so that no method sees another's half-done work. */
export function expose(api: Record<string, (...args: never[]) => unknown>): void {
  let queue = Promise.resolve();
  const reply = (message: Reply): void => postMessage(message);
  addEventListener('message', ({ data: { id, method, args } }: MessageEvent<Request>) => {
    queue = queue.then(async () => {
      try {
        reply({ id, result: await api[method](...args) });
      } catch (error) {
        reply({ id, error: messageOf(error) });
      }
    });
  });
}
