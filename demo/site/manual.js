// The README, docs/ and the files that they link to, as pages of the site, so that the manual is
// wherever the demo is.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { Marked } from 'marked';
import { ToolError } from '../../tools/commands.js';
import { root } from '../../tools/paths.js';
import { markdownOf } from './sources.js';

/** Files that are served as they are. Any other becomes a page. */
const VERBATIM = /\.(png|svg|onnx|safetensors)$/;

/** @param {string} path */
function nameInSite(path) {
  if (path === 'README.md') return 'index.html';
  const name = path.replace(/^docs\//, '').replaceAll('/', '-');
  return VERBATIM.test(name) ? name : `${name.replace(/\.md$/, '')}.html`;
}

/**
 * The anchor that GitHub gives a heading, which is what the pages link to.
 * @param {string} heading
 */
export const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, '')
    .replaceAll(' ', '-');

/**
 * @param {string} title
 * @param {string} body
 */
const framed = (title, body) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="../assets/icon.svg">
<link rel="stylesheet" href="../assets/style.css">
<script src="../assets/theme.js"></script>
<script type="module" src="../assets/manual.js"></script>
<header class="masthead"><div class="page">
<a class="brand" href="../index.html"><img src="../assets/icon.svg" alt="" width="26" height="26"><span>strew</span></a>
<nav><a href="../index.html">Demo</a><a href="index.html#manual">Contents</a></nav>
<button id="theme" type="button" aria-label="Dark theme" title="Light or dark"></button>
</div></header>
<main class="page manual">${body}</main>
</html>
`;

/**
 * @param {string} path
 * @param {Set<string>} paths Those of the whole manual, to which this adds what the page links to.
 */
function render(path, paths) {
  /** @param {string} href */
  function resolve(href) {
    if (/^(#|https?:)/.test(href)) return href;
    const [file, anchor] = href.split('#');
    const target = posix.join(posix.dirname(path), file).replace(/\/$/, '');
    if (target.startsWith('..') || !existsSync(join(root, target))) {
      throw new ToolError(`${path} links to ${href}, which is not in the project`);
    }
    paths.add(target);
    return nameInSite(target) + (anchor ? `#${anchor}` : '');
  }
  const marked = new Marked({
    walkTokens(token) {
      if (token.type === 'link' || token.type === 'image') token.href = resolve(token.href);
    },
    renderer: {
      heading({ depth, text, tokens }) {
        return `<h${depth} id="${anchorOf(text)}">${this.parser.parseInline(tokens)}</h${depth}>`;
      },
    },
  });
  const body = marked.parse(markdownOf(path), { async: false });
  const heading = body.match(/<h1.*?>(.*?)<\/h1>/)?.[1].replace(/<.*?>/g, '');
  return framed(path === 'README.md' ? 'The manual of strew' : `${heading} · strew`, body);
}

/** The contents of each file, by name. */
export function manualFiles() {
  const docs = readdirSync(join(root, 'docs')).map((name) => `docs/${name}`);
  const paths = new Set(['README.md', ...docs]);
  /** @type {Record<string, string | Uint8Array>} */
  const files = {};
  // The loop also reaches the paths that `render` adds.
  for (const path of paths) {
    files[nameInSite(path)] = VERBATIM.test(path)
      ? readFileSync(join(root, path))
      : render(path, paths);
  }
  return files;
}
