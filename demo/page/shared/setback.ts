/** A failure that is no fault of what the visitor asked for, so that trying again may help. */
export class Setback extends Error {}

export const cancelled = (): Setback => new Setback('Cancelled.');

export const notDownloaded = (what: string, cause = 'check your connection'): Setback =>
  new Setback(`Could not download ${what}: ${cause}.`);

export const isLibraryMissing = (message: string): boolean =>
  message.startsWith('init: could not fetch');

/** For `catch`: puts `name` in front of an error's message, unless it is a setback. */
export const blaming =
  (name: string) =>
  (error: Error): never => {
    throw error instanceof Setback ? error : new Error(`${name}: ${error.message}`);
  };
