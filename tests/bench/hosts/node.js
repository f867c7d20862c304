import { Worker } from 'node:worker_threads';
import { runSuite } from '../harness/suite.js';

function spawn(onMessage, onError) {
  return new Worker(new URL('../harness/worker.js', import.meta.url))
    .on('message', onMessage)
    .on('error', (error) => onError(error.message));
}

export async function runInNode(options, progress) {
  return {
    host: `Node ${process.versions.node}`,
    ...(await runSuite(options, { spawn, progress })),
  };
}
