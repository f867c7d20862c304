// The packages of package.json here, which are installed only when a run needs one.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const FOLDER = new URL('.', import.meta.url);
const manifest = (path) =>
  JSON.parse(readFileSync(new URL(`${path}/package.json`, FOLDER), 'utf8'));
const PINNED = manifest('.').dependencies;

export const VERSIONS = {
  strew: manifest('../..').version,
  tfjs: PINNED['@tensorflow/tfjs-core'],
  ort: PINNED['onnxruntime-web'],
  jax: PINNED['@jax-js/jax'],
  litert: PINNED['@litertjs/core'],
};

function isInstalled([name, version]) {
  const path = `node_modules/${name}`;
  return existsSync(new URL(`${path}/package.json`, FOLDER)) && manifest(path).version === version;
}

export function installPeers() {
  if (Object.entries(PINNED).every(isInstalled)) return;
  console.error('Installing the libraries to compare with, into tests/bench/node_modules');
  const { status } = spawnSync('npm ci --ignore-scripts --no-audit --no-fund', {
    cwd: FOLDER,
    shell: true,
    stdio: ['ignore', process.stderr, process.stderr],
  });
  if (status !== 0) throw new Error('`npm ci` failed in tests/bench; it needs the npm registry');
}
