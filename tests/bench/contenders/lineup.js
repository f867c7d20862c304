// Who runs in each mode. A role is 'strew' (the build under test, whose wrong result fails the run),
// 'peer' (another library), 'loop', 'copy', or 'yardstick' (another build, or the hand-fused loops).
import { hasTfliteRows, isSurvey } from '../workloads/sets.js';

const PEERS = { tfjs: 'TensorFlow.js', ort: 'onnxruntime-web', jax: 'jax-js', litert: 'LiteRT.js' };
const ONE_THREAD = { device: 'wasm', threads: 1 };
const FOR_JOBS_ONLY = ['eager', 'interpreted', 'fused'];

/** The names that `--only` takes. */
export const NAMES = ['strew', ...FOR_JOBS_ONLY, 'baseline', ...Object.keys(PEERS), 'loop'];

const contender = (library, role, label, settings, id = library) => ({
  id,
  library,
  role,
  label,
  settings,
});

export const REFERENCE = contender('loop', 'loop', 'JS loop', ONE_THREAD);

/** A peer whose results are the reference, for a row that has no loop. */
export const refereeOf = (library) => contender(library, 'peer', PEERS[library], ONE_THREAD);

function defaultNames(options) {
  const { scale, threads, webgpu, models } = options;
  if (scale) return ['strew', 'loop'];
  if (threads > 1) return ['strew', isSurvey(options) ? 'ort' : 'loop'];
  if (!isSurvey(options)) return ['strew', ...FOR_JOBS_ONLY, 'loop'];
  if (models) return ['strew', 'ort', 'litert'];
  return ['strew', ...Object.keys(PEERS), ...(webgpu ? [] : ['loop'])];
}

/**
 * The contenders for `rows`. With threads or a GPU, strew also runs on one wasm thread, as `base`.
 * `options.urls` says where the host finds the builds and the hand-fused loops.
 */
export function contendersFor(options, rows) {
  const { threads, webgpu, only = defaultNames(options), urls = {} } = options;
  const settings = { device: webgpu ? 'webgpu' : 'wasm', threads };
  const build = (id, label, how) =>
    contender('strew', 'strew', label, { url: urls.dist, ...how }, id);
  const peers = Object.entries(PEERS).filter(([id]) => id !== 'litert' || hasTfliteRows(options));
  const lineup = [
    build('strew', 'strew', settings),
    build('base', webgpu ? 'strew wasm' : 'strew 1 thread', ONE_THREAD),
    build('eager', 'eager', { ...settings, isEager: true }),
    build('interpreted', 'interpreted', { ...ONE_THREAD, refusesCompiling: true }),
    contender('strew', 'yardstick', 'baseline', { ...settings, url: urls.baseline }, 'baseline'),
    contender('fused', 'yardstick', 'hand-fused', { url: urls.fused }),
    ...peers.map(([library, label]) => contender(library, 'peer', label, settings)),
    REFERENCE,
    contender('copy', 'copy', 'copy', settings),
  ];
  return lineup.filter(({ id }) => {
    if (id === 'base') return only.includes('strew') && (webgpu || threads > 1);
    if (id === 'baseline') return options.baseline;
    if (id === 'copy') return rows.some(({ streams }) => streams !== false);
    if (id === 'fused' && options.lacksFused) return false;
    return (
      only.includes(id) && (!FOR_JOBS_ONLY.includes(id) || rows.some(({ op }) => op === 'job'))
    );
  });
}
