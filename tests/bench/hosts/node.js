import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { runSuite } from '../harness/suite.js';

function spawn(onMessage, onError) {
  return new Worker(new URL('../harness/worker.js', import.meta.url))
    .on('message', onMessage)
    .on('error', (error) => onError(error.message));
}

/** `factor` multiplies the rows' counts. */
export async function runInNode(options, progress, factor) {
  const { dist, baseline, fusedWasm } = options;
  const urls = {
    dist: `${pathToFileURL(dist)}/`,
    baseline: baseline && `${pathToFileURL(baseline)}/`,
    fused: fusedWasm && `${pathToFileURL(fusedWasm)}`,
  };
  return {
    host: `Node ${process.versions.node}`,
    ...(await runSuite({ ...options, urls }, { spawn, progress, factor })),
  };
}
