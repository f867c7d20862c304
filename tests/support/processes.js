import { spawn } from 'node:child_process';
import { once } from 'node:events';

/**
 * Starts a program that runs until `stop()`. `ready` resolves to the first match of `pattern` in
 * its output, and rejects if it ends first.
 */
export function startProcess(program, args, { pattern, ...options }) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(child, 'exit');
  let output = '';
  const ready = new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        output += text;
        const match = pattern && output.match(pattern);
        if (match) resolve(match);
      });
    }
    exited.then(() => reject(new Error(`${program} ended early:\n${output}`)), reject);
  });
  return {
    ready,
    pid: child.pid,
    async stop() {
      child.kill();
      await exited;
    },
  };
}
