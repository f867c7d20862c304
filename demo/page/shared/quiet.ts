// Lets the race ask the rest of the page to leave the processor alone.

const listeners: (() => void)[] = [];
let isQuiet = false;

export const mustBeQuiet = (): boolean => isQuiet;

export function onQuietEnd(listener: () => void): void {
  listeners.push(listener);
}

export async function quietly(job: () => Promise<void>): Promise<void> {
  isQuiet = true;
  try {
    await job();
  } finally {
    isQuiet = false;
    for (const listener of listeners) listener();
  }
}
