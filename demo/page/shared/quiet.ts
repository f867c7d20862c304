// Lets the race ask the rest of the page to leave the processor alone.

const listeners: (() => void)[] = [];
let isQuiet = false;

export const mustBeQuiet = (): boolean => isQuiet;

export function onQuietEnd(listener: () => void): void {
  listeners.push(listener);
}

export async function quietly<T>(job: () => Promise<T>): Promise<T> {
  isQuiet = true;
  try {
    return await job();
  } finally {
    isQuiet = false;
    for (const listener of listeners) listener();
  }
}
