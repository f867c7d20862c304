// Who runs in each mode. A role is 'strew', 'peer', 'loop' or 'copy'.
import { hasTfliteRows } from '../workloads/sets.js';

const PEERS = { tfjs: 'TensorFlow.js', ort: 'onnxruntime-web', jax: 'jax-js', litert: 'LiteRT.js' };
const ONE_THREAD = { device: 'wasm', threads: 1 };

/** The names that `--only` takes. */
export const LIBRARIES = ['strew', ...Object.keys(PEERS), 'loop'];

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

function defaultLibraries({ scale, threads, webgpu, models }) {
  if (scale) return ['strew', 'loop'];
  if (threads > 1) return ['strew', 'ort'];
  if (models) return ['strew', 'ort', 'litert'];
  return webgpu ? ['strew', ...Object.keys(PEERS)] : LIBRARIES;
}

/** With threads or a GPU, strew also runs on one wasm thread, as `base`. */
export function contendersFor(options) {
  const { threads, webgpu, only = defaultLibraries(options) } = options;
  const settings = { device: webgpu ? 'webgpu' : 'wasm', threads };
  const lineup = [contender('strew', 'strew', 'strew', settings)];
  if (webgpu || threads > 1) {
    const label = webgpu ? 'strew wasm' : 'strew 1 thread';
    lineup.push(contender('strew', 'strew', label, ONE_THREAD, 'base'));
  }
  for (const [library, label] of Object.entries(PEERS)) {
    if (library === 'litert' && !hasTfliteRows(options)) continue;
    lineup.push(contender(library, 'peer', label, settings));
  }
  lineup.push(REFERENCE);
  const chosen = lineup.filter(({ library }) => only.includes(library));
  return [...chosen, contender('copy', 'copy', 'copy', settings)];
}
