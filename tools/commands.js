import { spawnSync } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { root } from './paths.js';

/** A failure whose message says all that the user needs, so it is shown without a stack. */
export class ToolError extends Error {}

/**
 * Reports progress on stderr, which leaves stdout to the program that the user asked for.
 * @param {string} message
 */
export function progress(message) {
  process.stderr.write(`strew: ${message}\n`);
}

/**
 * The full path of a program on PATH, or undefined.
 * @param {string} name
 */
export function which(name) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return statSync(path).isFile();
      } catch {
        return false;
      }
    });
}

/**
 * Runs a program from the project's root with its output on stderr, and throws if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(program, args, options) {
  const { error, status, signal, stdout, stderr } = spawnSync(program, args, {
    cwd: root,
    stdio: ['ignore', 2, 2],
    maxBuffer: 2 ** 28,
    ...options,
  });
  if (error) throw new ToolError(`could not run ${program}: ${error.message}`);
  if (status !== 0) {
    const output = `${stdout ?? ''}${stderr ?? ''}`;
    throw new ToolError(`${basename(program)} failed (${signal ?? `exit ${status}`})\n${output}`);
  }
  return String(stdout ?? '');
}

/**
 * As `run`, but returns stdout, and shows the output only on failure.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function capture(program, args, options) {
  return run(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
}

/**
 * Hands the terminal to a script under this Node, and adopts its exit status.
 * @param {string[]} args
 */
export function handOverToNode(args) {
  process.exitCode = spawnSync(process.execPath, args, { cwd: root, stdio: 'inherit' }).status ?? 1;
}

/**
 * Runs the body of a command-line tool.
 * @param {() => unknown} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    progress(error.message.trimEnd());
    process.exitCode = 1;
  }
}
