import { realpathSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { init } from 'strew';

/** Starts strew and runs `main` if the module at `url` is the program, and not merely imported. */
export async function runIfMain(url: string, main: (args: string[]) => unknown): Promise<void> {
  const [, script, ...args] = process.argv;
  if (!script || pathToFileURL(realpathSync(script)).href !== url) return;
  await init({ threads: 'auto' });
  try {
    await main(args);
  } catch (error) {
    // A missing or damaged file has a code and a clear message; anything else is a bug.
    if (!(error instanceof Error && 'code' in error)) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}
