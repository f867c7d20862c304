// Runs scripts in a Node process of their own, for what one instance of the library cannot show:
// other `init` options, an exhausted heap, garbage collection, a clean exit.

import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

/**
 * Resolves to what the script printed, once it has exited by itself with status 0.
 * @param {string | URL} script
 */
export async function runNode(script, args = [], { flags = [], env } = {}) {
  const path = typeof script === 'string' ? script : fileURLToPath(script);
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, path, ...args], {
    env: { ...process.env, ...env },
    timeout: 240_000,
  });
  return stdout;
}

/** As `runNode`, for a script that prints JSON. */
export const runForJson = async (...args) => JSON.parse(await runNode(...args));
