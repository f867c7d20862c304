// The parts of a Markdown page that can go stale: its code, and its links.
import { anchorOf } from '../../demo/site/manual.js';

const FENCE = /^(?:(<!-- not run: .+ -->)\n+)?( *)```(\w*).*\n([\s\S]*?)^\2```$/gm;
const SCRIPTS = ['js', 'ts', 'javascript', 'typescript'];

const withoutFences = (text) => text.replace(FENCE, '');

/** The scripts to run, as `{ line, code }`. */
export function snippetsIn(text) {
  return [...text.matchAll(FENCE)]
    .filter(([, excuse, , language]) => !excuse && SCRIPTS.includes(language))
    .map((match) => ({ line: text.slice(0, match.index).split('\n').length, code: match[4] }));
}

/** The targets of links and images, except those on other sites. */
export function relativeLinksIn(text) {
  const prose = withoutFences(text).replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/\]\(([^)\s]+)|\b(?:src|href|srcset)="([^"]+)"/g)]
    .map(([, markdown, html]) => markdown ?? html)
    .filter((target) => !/^[a-z]+:/.test(target));
}

/** The names that GitHub gives to the headings. */
export function anchorsIn(text) {
  return [...withoutFences(text).matchAll(/^#+ (.+)$/gm)].map(([, title]) => anchorOf(title));
}
