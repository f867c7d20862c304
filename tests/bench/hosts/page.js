// The page's entry, which chromium.js bundles and calls.
import { runSuite } from '../harness/suite.js';

function spawn(onMessage, onError) {
  const worker = new Worker(new URL('../harness/worker.js', import.meta.url), { type: 'module' });
  worker.onmessage = ({ data }) => onMessage(data);
  worker.onerror = ({ message }) => onError(message ?? 'its worker did not load');
  return worker;
}

export async function describeAdapter() {
  const info = (await navigator.gpu?.requestAdapter())?.info;
  if (!info) return undefined;
  const name = [info.vendor, info.architecture, info.description].filter(Boolean).join(' ');
  return { name, software: info.isFallbackAdapter || /swiftshader|llvmpipe|warp/i.test(name) };
}

export function run(options, factor) {
  return runSuite(options, { spawn, factor, progress: globalThis.reportProgress });
}
