import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { progress } from './commands.js';

/** @param {unknown} error */
const codeOf = (error) => /** @type {NodeJS.ErrnoException} */ (error).code;

/**
 * Creates `file` holding this process's id, unless it exists. Linking makes that one atomic step.
 * @param {string} file
 */
function claim(file) {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, String(process.pid));
  try {
    linkSync(draft, file);
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    return false;
  } finally {
    rmSync(draft);
  }
}

/** @param {string} file */
function isAbandoned(file) {
  try {
    const owner = Number(readFileSync(file, 'utf8'));
    // Containers reuse ids, so a killed run may have had ours.
    if (owner === process.pid) return true;
    process.kill(owner, 0);
    return false;
  } catch (error) {
    return codeOf(error) === 'ESRCH';
  }
}

/**
 * Removes a killed run's lock. The second lock stops two waiters from both doing so, when the
 * later would remove the lock that the earlier has just taken.
 * @param {string} file
 */
function clearIfAbandoned(file) {
  const guard = `${file}.clearing`;
  if (claim(guard)) {
    if (isAbandoned(file)) rmSync(file);
    rmSync(guard);
  } else if (isAbandoned(guard)) {
    rmSync(guard, { force: true });
  }
}

/**
 * Runs `work` while no other process works on `path`.
 * @template T
 * @param {string} path
 * @param {() => T | Promise<T>} work
 */
export async function withLock(path, work) {
  const file = `${path}.lock`;
  mkdirSync(dirname(file), { recursive: true });
  for (let tries = 0; !claim(file); tries++) {
    if (tries === 4) progress(`waiting for the run that holds ${file}`);
    clearIfAbandoned(file);
    await sleep(250);
  }
  try {
    return await work();
  } finally {
    rmSync(file, { force: true });
  }
}
