// The page's entry, which browser.js bundles and calls.
import { countSuite } from '../harness/counts.js';
import { runSuite } from '../harness/suite.js';

/** A software adapter gets this share of each count. */
const SOFTWARE_FACTOR = 1 / 32;

function spawn(onMessage, onError) {
  const worker = new Worker(new URL('../harness/worker.js', import.meta.url), { type: 'module' });
  worker.onmessage = ({ data }) => onMessage(data);
  worker.onerror = ({ message }) => onError(message ?? 'its worker did not load');
  return worker;
}

async function describeAdapter() {
  const info = (await navigator.gpu?.requestAdapter())?.info;
  if (!info) return undefined;
  const name = [info.vendor, info.architecture, info.description].filter(Boolean).join(' ');
  return { name, software: info.isFallbackAdapter || /swiftshader|llvmpipe|warp/i.test(name) };
}

/** Gives nothing if the run is for WebGPU and the browser has no adapter. */
export async function run(options) {
  const adapter = options.webgpu ? await describeAdapter() : undefined;
  if (options.webgpu && !adapter) return undefined;
  const factor = adapter?.software ? SOFTWARE_FACTOR : 1;
  const progress = globalThis.reportProgress;
  if (options.counts) return { adapter, ...(await countSuite(options, progress)) };
  return { adapter, ...(await runSuite(options, { spawn, factor, progress })) };
}
