// The README, the changelog and docs/ as pages of the site, so that the manual is wherever the demo is.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { Marked } from 'marked';
import { root } from '../../tools/paths.js';

/** @param {string} path */
const nameInSite = (path) =>
  path === 'README.md' ? 'index.html' : basename(path).replace(/\.md$/, '.html');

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
 * @param {string[]} paths Those of the whole manual. A link to any other file is left as text.
 */
function render(path, paths) {
  /** @param {string} href */
  function resolve(href) {
    if (/^(#|https?:)/.test(href)) return href;
    const [file, anchor] = href.split('#');
    const target = posix.join(posix.dirname(path), file);
    return paths.includes(target) ? nameInSite(target) + (anchor ? `#${anchor}` : '') : '';
  }
  const marked = new Marked({
    walkTokens(token) {
      if (token.type === 'link' || token.type === 'image') token.href = resolve(token.href);
    },
    renderer: {
      heading({ depth, text, tokens }) {
        return `<h${depth} id="${anchorOf(text)}">${this.parser.parseInline(tokens)}</h${depth}>`;
      },
      link({ href, tokens }) {
        return href === '' && this.parser.parseInline(tokens);
      },
    },
  });
  const body = marked.parse(readFileSync(join(root, path), 'utf8'), { async: false });
  const heading = body.match(/<h1.*?>(.*?)<\/h1>/)?.[1].replace(/<.*?>/g, '');
  return framed(path === 'README.md' ? 'The manual of strew' : `${heading} · strew`, body);
}

/** The contents of each file, by name. */
export function manualFiles() {
  const paths = [
    'README.md',
    'CHANGELOG.md',
    ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`),
  ];
  return Object.fromEntries(
    paths.map((path) => [
      nameInSite(path),
      path.endsWith('.md') ? render(path, paths) : readFileSync(join(root, path)),
    ]),
  );
}
