import { useBuild } from './build.js';

// README.md describes what each `load` gives.
const LIBRARIES = {
  async strew({ url }) {
    await useBuild(url);
    return import('./strew.js');
  },
  fused: () => import('./fused.js'),
  tfjs: () => import('./tfjs.js'),
  ort: () => import('./ort/index.js'),
  jax() {
    // jax-js has no thread setting: it uses every core if it finds `Worker` as it loads.
    globalThis.Worker = undefined;
    return import('./jax.js');
  },
  litert: () => import('./litert.js'),
  loop: () => import('./loop/index.js'),
  copy: () => import('./copy.js'),
};

export async function loadLibrary(name, settings) {
  return (await LIBRARIES[name](settings)).load(settings);
}
