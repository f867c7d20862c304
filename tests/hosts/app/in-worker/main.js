// An entry point for bundlers, where only a module worker imports strew.
import { options } from '../report.js';

const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
worker.postMessage(options);
worker.onmessage = ({ data }) => {
  globalThis.result = data;
};
