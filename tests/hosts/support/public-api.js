import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const DECLARATION =
  /^(?:export )?(?:declare )?(?:abstract )?(?:class|const|enum|function|interface|type) ([\w$]+)/;
const IMPORT_OR_EXPORT =
  /^(import|export) (?:type )?(?:\*|\{([^}]*)\}) from ['"](\.[^'"]+)\.js['"]/;

const cache = new Map();

/** A file as tsc writes it, where only a top-level statement starts a line with a word. */
function parse(file) {
  if (cache.has(file)) return cache.get(file);
  const text = readFileSync(file, 'utf8').replace(/^ *\/\*\*[\s\S]*?\*\/\n|^\/\/.*\n/gm, '');
  // `links` maps a name to where another file declares it; `stars` are the files of `export *`.
  const parsed = { declarations: new Map(), links: new Map(), stars: [], exports: new Set() };
  for (const statement of text.split(/^(?=[a-z])/m)) {
    const [, name] = statement.match(DECLARATION) ?? [];
    const [, keyword, list, path] = statement.match(IMPORT_OR_EXPORT) ?? [];
    if (name) {
      const earlier = parsed.declarations.get(name) ?? '';
      parsed.declarations.set(name, earlier + statement.replace(/^(export )?(declare )?/, ''));
      if (statement.startsWith('export')) parsed.exports.add(name);
    } else if (path) {
      const target = join(dirname(file), `${path}.d.ts`);
      if (list === undefined) parsed.stars.push(target);
      for (const [, original, alias] of list?.matchAll(/(?:type )?(\w+)(?: as (\w+))?/g) ?? []) {
        parsed.links.set(alias ?? original, [target, original]);
        if (keyword === 'export') parsed.exports.add(alias ?? original);
      }
    }
  }
  cache.set(file, parsed);
  return parsed;
}

function exportsOf(file) {
  const { exports, stars } = parse(file);
  return [...exports, ...stars.flatMap(exportsOf)];
}

/** Adds the declaration that `name` means in `file` to `found`, with all that it mentions. */
function collect(file, name, found) {
  const { declarations, links, stars } = parse(file);
  const text = declarations.get(name);
  if (text) {
    if (found.has(text)) return;
    found.add(text);
    for (const [word] of text.matchAll(/\b[A-Z]\w*|(?<=typeof )\w+/g)) collect(file, word, found);
  } else if (links.has(name)) {
    collect(...links.get(name), found);
  } else {
    for (const star of stars) if (exportsOf(star).includes(name)) collect(star, name, found);
  }
}

/**
 * An entry's exported names, and the declarations that they reach, without comments. Moving a
 * declaration between files does not change the result.
 */
export function publicApi(file) {
  const names = exportsOf(file).sort();
  const found = new Set();
  for (const name of names) collect(file, name, found);
  return { names, declarations: [...found].sort() };
}
