import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { progress } from '../commands.js';
import { withLock } from '../lock.js';
import { cacheDir } from '../paths.js';

/** @param {string} name */
const marker = (name) => join(cacheDir, name, '.installed');

/** @param {string} name */
export const isCached = (name) => existsSync(marker(name));

/**
 * The cache's folder `name`, which `install` creates on first use. A marker is written last, so
 * what an interrupted install left behind is discarded rather than used.
 * @param {string} name
 * @param {(folder: string) => unknown} install
 */
export async function cached(name, install) {
  const folder = join(cacheDir, name);
  if (isCached(name)) return folder;
  await withLock(folder, async () => {
    if (isCached(name)) return;
    progress(`installing ${name} into ${cacheDir} (first run only)`);
    rmSync(folder, { recursive: true, force: true });
    await install(folder);
    writeFileSync(marker(name), '');
  });
  return folder;
}
