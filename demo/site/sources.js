// The files and folders that the manual links to, such as the examples, as Markdown for its pages.
import { readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { filesUnder } from '../../tools/files.js';
import { root } from '../../tools/paths.js';

/** Longer than any run of backticks in a source file. */
const FENCE = '`'.repeat(8);

/**
 * A file's code, or a list of a folder's files. Links are relative to the folder that holds `path`.
 * @param {string} path From the project's root.
 */
export function markdownOf(path) {
  const full = join(root, path);
  const title = `# \`${path}\`\n\n`;
  if (statSync(full).isDirectory()) {
    const names = filesUnder(full)
      .map((file) => relative(full, file))
      .filter((name) => !/(^|\/)\./.test(name));
    const link = (/** @type {string} */ name) => relative(join(full, '..'), join(full, name));
    return title + names.map((name) => `- [\`${name}\`](${link(name)})`).join('\n');
  }
  const text = readFileSync(full, 'utf8');
  return path.endsWith('.md') ? text : `${title}${FENCE}\n${text}${FENCE}`;
}
