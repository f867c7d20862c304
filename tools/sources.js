import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { filesUnder } from './files.js';
import { root } from './paths.js';

/**
 * The C++ files among `paths`, which may be folders; with none, all of the project's.
 * @param {string[]} paths
 */
export function cppFiles(paths) {
  const places = paths.length ? paths : ['src', 'bindings', 'tests'];
  return places
    .map((path) => resolve(root, path))
    .flatMap((path) =>
      statSync(path, { throwIfNoEntry: false })?.isFile() ? path : filesUnder(path),
    )
    .filter((path) => /\.(h|cc)$/.test(path));
}
