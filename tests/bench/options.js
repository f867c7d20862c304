import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { distDir } from '../../tools/paths.js';
import { ENGINES } from '../support/engines.js';
import { NAMES } from './contenders/lineup.js';
import { isSurvey } from './workloads/sets.js';

const BROWSERS = Object.keys(ENGINES);
const HOSTS = [...BROWSERS, 'node'];

export const USAGE = `npm run bench -- [flags]

With no flags, runs the narrow and wide jobs in Chromium, Firefox and WebKit.

  --hosts <list>    run on these of ${HOSTS.join(',')}
  --filter <regex>  only rows whose "group: name" matches, in any case
  --only <list>     only these of ${NAMES.join(',')}
  --dist <folder>   measure this build of strew, instead of the checkout's
  --baseline <dir>  race another build of strew, as one more column
  --threads <n>     strew and onnxruntime-web on n threads, beside strew on one
  --rounds <n>      take up to n samples of each, instead of 21
  --ops             add single ops to the jobs, beside other libraries, in Node
  --all             as --ops, with the widened set and the models too
  --models          only exported models, in Node; with --browser, .tflite files too
  --odd             odd sizes near the standard ones
  --scale           each row again at ten times the size, in Node: time and memory
  --browser         short for --hosts chromium
  --webgpu          run the WebGPU backends in Chromium, resident and with transfers
  --counts          with --webgpu, only count strew's dispatches and traffic, which is quick
  --json <file>     also write every figure and sample to a file
  --markdown        print Markdown
  --help            print this`;

const SWITCHES = [
  'ops',
  'all',
  'models',
  'odd',
  'scale',
  'browser',
  'webgpu',
  'counts',
  'markdown',
  'help',
];
const VALUES = ['hosts', 'filter', 'only', 'dist', 'baseline', 'threads', 'rounds', 'json'];

/** npm runs a script in the project's root, so a path is taken from where the user typed it. */
export const userPath = (path) => resolve(process.env.INIT_CWD ?? '.', path);

function countOf(values, flag) {
  if (values[flag] === undefined) return undefined;
  const count = Number(values[flag]);
  if (Number.isInteger(count) && count > 0) return count;
  throw new Error(`--${flag} is ${values[flag]}, not a positive whole number`);
}

function listOf(values, flag, allowed) {
  const list = values[flag]?.split(',');
  const unknown = list?.find((name) => !allowed.includes(name));
  if (unknown === undefined) return list;
  throw new Error(`--${flag} has "${unknown}", which is none of ${allowed.join(', ')}`);
}

function buildOf(values, flag) {
  if (values[flag] === undefined) return undefined;
  const folder = userPath(values[flag]);
  if (existsSync(join(folder, 'strew.wasm'))) return folder;
  throw new Error(`--${flag} is ${folder}, which has no strew.wasm; give a build's dist folder`);
}

function defaultHosts(values) {
  if (values.browser || values.webgpu) return ['chromium'];
  return isSurvey(values) ? ['node'] : BROWSERS;
}

export function parseOptions(args) {
  const options = Object.fromEntries([
    ...SWITCHES.map((name) => [name, { type: 'boolean' }]),
    ...VALUES.map((name) => [name, { type: 'string' }]),
  ]);
  const { values } = parseArgs({ args, options });
  const threads = countOf(values, 'threads') ?? 1;
  const only = listOf(values, 'only', NAMES);
  const hosts = listOf(values, 'hosts', HOSTS) ?? defaultHosts(values);
  if (values.webgpu && (values.all || values.models || values.scale || threads > 1)) {
    throw new Error(
      '--webgpu has its own rows, and goes with none of --all, --models, --scale and --threads',
    );
  }
  if (values.counts && !values.webgpu) throw new Error('--counts needs --webgpu');
  if ((values.webgpu || values.browser) && hosts.join() !== 'chromium') {
    throw new Error('--webgpu and --browser run in Chromium only, so leave out --hosts');
  }
  if (threads > 1 && only?.some((name) => name === 'tfjs' || name === 'jax')) {
    throw new Error('--threads is for strew and ort: tfjs and jax cannot use threads in Node');
  }
  if (only?.includes('baseline') && !values.baseline) {
    throw new Error('--only has "baseline", which needs --baseline <dist folder>');
  }
  return {
    ...values,
    threads,
    only,
    hosts,
    rounds: countOf(values, 'rounds'),
    dist: buildOf(values, 'dist') ?? distDir,
    baseline: buildOf(values, 'baseline'),
  };
}
