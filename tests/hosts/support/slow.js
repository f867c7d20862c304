import { join } from 'node:path';
import { installPackages } from '../../../tools/dependencies.js';
import { root } from '../../../tools/paths.js';
import { describeIf } from '../../support/describe-if.js';

const hostsDir = join(root, 'tests/hosts/tools');

export const MINUTES = 60_000;

export const allHosts = process.env.STREW_ALL_HOSTS === 'true';

/** A suite that runs only in CI or with --all-hosts, after installing the packages of tools/. */
export function describeSlow(title, body) {
  describeIf(allHosts, 'run npm test -- --all-hosts')(title, () => {
    beforeAll(() => installPackages(hostsDir), 10 * MINUTES);
    body();
  });
}

/** The path of a file in the packages of tools/. */
export const hostTool = (path) => join(hostsDir, 'node_modules', path);
