import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));
export const buildDir = join(root, 'build');
export const distDir = join(root, 'dist');

/** Holds downloaded tools, which all of one user's checkouts share. */
export const cacheDir =
  process.env.STREW_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'strew');
