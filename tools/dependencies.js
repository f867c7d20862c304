import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { capture, progress, ToolError } from './commands.js';
import { withLock } from './lock.js';
import { buildDir, root } from './paths.js';

/**
 * The environment without the settings of the npm command that started us. Under `npm pack
 * --dry-run` or `npm install --global`, say, they would make a nested npm do the wrong thing.
 */
export function environmentForNpm() {
  const inherited = /^npm_config_(dry_run|global|json|omit|(local_|global_)?prefix|location)$/i;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
}

/**
 * Whether npm's own record of node_modules shows every locked package, at its locked version.
 * @param {string} folder
 */
function isInstalled(folder) {
  const record = join(folder, 'node_modules/.package-lock.json');
  if (!existsSync(record)) return false;
  /** @type {(file: string) => Record<string, { version: string, optional?: boolean }>} */
  const packagesIn = (file) => JSON.parse(readFileSync(file, 'utf8')).packages;
  const installed = packagesIn(record);
  return Object.entries(packagesIn(join(folder, 'package-lock.json'))).every(
    ([path, { version, optional }]) => !path || optional || installed[path]?.version === version,
  );
}

/**
 * Installs the npm packages that `folder`'s lock file lists, unless they are there already.
 * @param {string} [folder]
 */
export async function installPackages(folder = root) {
  if (isInstalled(folder)) return;
  await withLock(join(buildDir, 'npm'), () => {
    if (isInstalled(folder)) return;
    progress(`installing npm packages in ${relative(root, folder) || 'the project'}`);
    // The project's own `prepare` script is the build, which is what called us.
    const flags = folder === root ? ['--ignore-scripts'] : [];
    try {
      capture('npm', ['ci', '--include=dev', '--no-audit', '--no-fund', ...flags], {
        cwd: folder,
        env: environmentForNpm(),
      });
    } catch (error) {
      const advice = 'npm could not install packages. With a network, run this command again.';
      throw new ToolError(`${/** @type {Error} */ (error).message.trimEnd()}\n${advice}`);
    }
  });
}

/**
 * The path of a program that an installed package provides.
 * @param {string} name
 */
export const packageBin = (name) => join(root, 'node_modules/.bin', name);
