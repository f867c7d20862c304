// Numbers as spreadsheets write them, such as 1,234.5, 1.234,5, −3 %, $12 and 48.85° N.
import type { DecimalMark } from './table.js';

const PLAIN = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const MISSING = /^(|[-–—?.]+|n\.?\/?a\.?|nan|null|none|nil|\\N|[-+]?inf(inity)?|#.*)$/i;
/** A whole part in groups. India's are of two digits, but for the last. */
const GROUPED = {
  '.': /^[-+]?[1-9]\d{0,2}([,\s'’]\d{2,3})*[,\s'’]\d{3}(?=\.|$)/,
  ',': /^[-+]?[1-9]\d{0,2}([.\s'’]\d{3})+(?=,|$)/,
};
/** What may surround the digits, with the factor that it stands for. */
const AFFIXES: [RegExp, number][] = [
  [/^\((.*)\)$/, -1],
  [/^(.*)-$/, -1],
  [/^(.*)%$/, 0.01],
  [/^(.*)°\s*[SW]$/i, -1],
  [/^(.*)°\s*[NE]?$/i, 1],
];

/** Whether a cell is empty, or holds one of the usual words for a missing number. */
export const isMissing = (cell: string): boolean => MISSING.test(cell.trim());

function plainNumber(text: string, mark: DecimalMark): number {
  if (mark === ',' && text.includes('.')) return Number.NaN;
  const pointed = mark === ',' ? text.replace(',', '.') : text;
  return PLAIN.test(pointed) ? Number(pointed) : Number.NaN;
}

function formattedNumber(cell: string, mark: DecimalMark): number {
  let text = cell
    .normalize('NFKC')
    .replace(/\p{Sc}/u, '')
    .replace('−', '-')
    .trim();
  let factor = 1;
  for (const [affix, meaning] of AFFIXES) {
    const inner = affix.exec(text)?.[1];
    if (inner === undefined) continue;
    text = inner.trim();
    factor *= meaning;
  }
  const ungrouped = text.replace(GROUPED[mark], (whole) => whole.replace(/[^-\d]/g, ''));
  return factor * plainNumber(ungrouped, mark);
}

/** NaN if the cell holds no number. */
export function numberIn(cell: string, mark: DecimalMark): number {
  const number = plainNumber(cell.trim(), mark);
  return Number.isNaN(number) && /\p{Nd}/u.test(cell) ? formattedNumber(cell, mark) : number;
}

const readingsOf = (cell: string): number[] => [numberIn(cell, '.'), numberIn(cell, ',')];

export const isNumber = (cell: string): boolean => !readingsOf(cell).every(Number.isNaN);

export const isText = (cell: string): boolean => !isMissing(cell) && !isNumber(cell);

/** Whether a cell is one number with a decimal point and another with a comma, as 1,234 is. */
export function isAmbiguous(cell: string): boolean {
  const [byPoint, byComma] = readingsOf(cell);
  return Math.abs(byPoint - byComma) > 0;
}

/** The mark under which more of `cells` are numbers, if either is. */
export function markOf(cells: string[]): DecimalMark | undefined {
  const count = (mark: DecimalMark): number =>
    cells.filter((cell) => !Number.isNaN(numberIn(cell, mark))).length;
  const lead = count('.') - count(',');
  if (lead === 0) return undefined;
  return lead > 0 ? '.' : ',';
}
