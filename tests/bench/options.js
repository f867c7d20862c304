import { parseArgs } from 'node:util';
import { LIBRARIES } from './contenders/lineup.js';

export const USAGE = `npm run bench -- [flags]

  --all             add the widened set to the short one
  --models          only exported models; with --browser, .tflite files too
  --odd             odd sizes near the standard ones
  --filter <regex>  only rows whose "group: name" matches, in any case
  --only <list>     only these of ${LIBRARIES.join(',')}
  --threads <n>     strew and onnxruntime-web on n threads, beside strew on one
  --scale           each row again at ten times the size: time and memory
  --browser         run in Chromium
  --webgpu          run the WebGPU backends in Chromium, resident and with transfers
  --json <file>     also write every figure and sample to a file
  --markdown        print Markdown
  --help            print this`;

const SWITCHES = ['all', 'models', 'odd', 'scale', 'browser', 'webgpu', 'markdown', 'help'];
const VALUES = ['filter', 'only', 'threads', 'json'];

export function parseOptions(args) {
  const options = Object.fromEntries([
    ...SWITCHES.map((name) => [name, { type: 'boolean' }]),
    ...VALUES.map((name) => [name, { type: 'string' }]),
  ]);
  const { values } = parseArgs({ args, options });
  const threads = Number(values.threads ?? 1);
  if (!Number.isInteger(threads) || threads < 1) {
    throw new Error(`--threads is ${values.threads}, not a positive whole number`);
  }
  const only = values.only?.split(',');
  const unknown = only?.find((name) => !LIBRARIES.includes(name));
  if (unknown !== undefined) {
    throw new Error(`--only has "${unknown}", which is none of ${LIBRARIES.join(', ')}`);
  }
  if (values.webgpu && (values.all || values.models || values.scale || threads > 1)) {
    throw new Error(
      '--webgpu has its own rows, and goes with none of --all, --models, --scale and --threads',
    );
  }
  if (threads > 1 && only?.some((name) => name === 'tfjs' || name === 'jax')) {
    throw new Error('--threads is for strew and ort: tfjs and jax cannot use threads in Node');
  }
  return { ...values, threads, only };
}
