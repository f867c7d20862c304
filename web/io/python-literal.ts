// Parses the subset of Python's literal syntax that .npy headers use. No code is ever evaluated.

/** A tuple and a list are both an array, and a dict is a map. */
export type Literal = string | number | boolean | null | Literal[] | Map<Literal, Literal>;

/** Python's own parser has the same limit on nesting. */
const MAX_DEPTH = 200;
const CLOSERS = new Map([
  ['(', ')'],
  ['[', ']'],
  ['{', '}'],
]);
const CONSTANTS = new Map([
  ['True', true],
  ['False', false],
  ['None', null],
]);

/** A comment, a line continuation, a string, a word or number, or any other single character. */
const TOKEN = /#[^\n]*|\\\r?\n|[ur]?(?:'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?)|[+-]?\w+|\S/gi;
const BLANK = /^(#|\\\s)/;
const STRING = /^[ur]?(['"])(.*)\1$/i;
/** Python 2 wrote long integers with an L. */
const INTEGER = /^([+-]?)(\d\w*?)L?$/;

function scalarOf(token: string): Literal | undefined {
  const [, sign, digits] = INTEGER.exec(token) ?? [];
  if (digits === undefined) return STRING.exec(token)?.[2] ?? CONSTANTS.get(token);
  const magnitude = Number(digits.replaceAll('_', ''));
  if (!Number.isInteger(magnitude)) return undefined;
  return sign === '-' ? 0 - magnitude : magnitude;
}

/** Parses `text`, or gives `undefined` if it is not a literal. String escapes are not decoded. */
export function parsePythonLiteral(text: string): Literal | undefined {
  const tokens = (text.match(TOKEN) ?? []).filter((token) => !BLANK.test(token));
  let next = 0;
  const skip = (token: string): boolean => tokens[next] === token && ++next > 0;

  function readValue(depth: number): Literal | undefined {
    const token = tokens[next++] ?? '';
    const closer = CLOSERS.get(token);
    if (closer === undefined) return scalarOf(token);
    if (depth === MAX_DEPTH) return undefined;
    const items: Literal[] = [];
    const dict = token === '{' ? new Map<Literal, Literal>() : undefined;
    let mayHaveItem = true;
    while (!skip(closer)) {
      const item = mayHaveItem ? readValue(depth + 1) : undefined;
      const value = dict && skip(':') ? readValue(depth + 1) : undefined;
      if (item === undefined || (dict && value === undefined)) return undefined;
      if (value === undefined) items.push(item);
      else dict?.set(item, value);
      mayHaveItem = skip(',');
    }
    // In Python, (x) is just x. A tuple of one item is written (x,).
    const isParenthesised = token === '(' && items.length === 1 && !mayHaveItem;
    return isParenthesised ? items[0] : (dict ?? items);
  }

  const value = readValue(0);
  return next === tokens.length ? value : undefined;
}
