// Code listings, lightly coloured.
import snippets from 'demo:snippets';
import { el } from './dom.js';

const TOKENS = {
  comment: /\/\/.*/,
  string: /'[^'\n]*'/,
  keyword: /\b(?:await|const|else|for|from(?= ')|if|import|let|new|return|using)\b/,
  number: /\b\d+(?:\.\d+)?\b|\b(?:true|false|NaN)\b/,
  call: /\b\w+(?=\()/,
};
const kinds = Object.keys(TOKENS);
const anyToken = new RegExp(
  Object.values(TOKENS)
    .map(({ source }) => `(${source})`)
    .join('|'),
);

function coloured(code: string): (Node | string)[] {
  // split gives the text before a match, then a place for each group, and so on.
  return code.split(anyToken).flatMap((text, at): (Node | string)[] => {
    const kind = kinds[(at % (kinds.length + 1)) - 1];
    if (!text) return [];
    return [kind === undefined ? text : el('span', { class: kind }, text)];
  });
}

export function showCode(listing: Element, caption: string, code: string): void {
  listing.replaceChildren(
    el('figcaption', {}, caption),
    el('pre', { tabindex: 0 }, el('code', {}, ...coloured(code))),
  );
}

/** Shows the region of the page's own source that is marked with `name`. */
export function showSnippet(listing: Element, name: string, caption?: string): void {
  const { file, code } = snippets[name];
  showCode(listing, caption ?? file, code);
}
