import { capture, ToolError, which } from '../commands.js';
import { cached, isCached } from './cache.js';

const findConda = () => ['micromamba', 'mamba', 'conda'].map(which).find(Boolean);

/** @param {string[]} packages */
const prefixName = (packages) => packages.join('_').replaceAll('=', '-');

/**
 * Whether `condaPrefix` has these packages already, or a program to install them with.
 * @param {string[]} packages
 */
export const condaCanProvide = (packages) => isCached(prefixName(packages)) || !!findConda();

/**
 * A cached prefix that holds these conda-forge packages.
 * @param {string[]} packages
 */
export function condaPrefix(packages) {
  return cached(prefixName(packages), (prefix) => {
    const conda = findConda();
    if (!conda) throw new ToolError(`${packages.join(' ')} needs micromamba, mamba or conda`);
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    capture(conda, ['create', '--yes', '--prefix', prefix, ...channel, ...packages]);
  });
}
