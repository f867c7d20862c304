// Works out, from the first rows of a CSV or TSV file, how it is laid out.
import Papa from 'papaparse';
import { isAmbiguous, isNumber, isText, markOf } from './cells.js';
import { type Column, type DecimalMark, findAxes } from './table.js';

const SAMPLE_ROWS = 1000;
const SAMPLE_LETTERS = 2 ** 19;
/** A comma comes last, since it also turns up inside the numbers of the others. */
const DELIMITERS = ['\t', ';', '|', ','];

type Row = string[];

export interface TextColumn extends Column {
  /** Undefined if its cells do not tell. */
  mark: DecimalMark | undefined;
  /** Its first cell of text. */
  text: string | undefined;
  /** What the first rows hold. In a `'mixed'` column, text far outnumbers the numbers. */
  kind: 'numbers' | 'mixed' | 'text' | 'empty';
}

export interface Layout {
  delimiter: string;
  newline: '\n' | '\r';
  hasHeader: boolean;
  /** The number of rows before the data, which includes the header. */
  start: number;
  /** How many of those are neither empty nor the header. */
  titles: number;
  /** The number of cells in a row. */
  width: number;
  columns: TextColumn[];
  /** The likelier mark for the columns that do not tell, if it matters to any of them. */
  decimalMark: DecimalMark | undefined;
}

export const isBlank = (cell: string): boolean => cell.trim() === '';

const filledIn = (row: Row): number => row.filter((cell) => !isBlank(cell)).length;

const isData = (row: Row): boolean => row.filter(isNumber).length >= 2;

const columnOf = (rows: Row[], at: number): string[] => rows.map((row) => row[at] ?? '');

const widthOf = (rows: Row[]): number => Math.max(0, ...rows.map((row) => row.length));

const namesAxes = (row: Row): boolean => !!findAxes(row.map((name) => ({ name })));

function kindOf(cells: string[]): TextColumn['kind'] {
  const [numbers, texts] = [isNumber, isText].map((test) => cells.filter(test).length);
  if (numbers === 0) return texts > 0 ? 'text' : 'empty';
  return numbers >= texts / 2 ? 'numbers' : 'mixed';
}

/**
 * Papa's own guess looks for rows of one length, which a title defeats. This looks for rows with
 * two numbers, and failing that for rows with two cells.
 */
function sampleOf(text: string, newline: Layout['newline']) {
  const samples = DELIMITERS.map((delimiter) => {
    const options = { delimiter, newline, preview: SAMPLE_ROWS };
    return { delimiter, rows: Papa.parse<Row>(text.slice(0, SAMPLE_LETTERS), options).data };
  });
  for (const suits of [isData, (row: Row) => row.length >= 2]) {
    const counts = samples.map(({ rows }) => rows.filter(suits).length);
    const found = counts.findIndex((count) => count > Math.max(...counts) / 2);
    if (found >= 0) return samples[found];
  }
  return samples[0];
}

/** The place of the header among `rows`, or -1, and that of the first row after it. */
function findHeader(rows: Row[]): [header: number, start: number] {
  const numeric = Array.from({ length: widthOf(rows) }, (_, at) => at).filter(
    (at) => kindOf(columnOf(rows, at)) === 'numbers',
  );
  const wordsOverNumbers = (row: Row): number =>
    numeric.filter((at) => isText(row[at] ?? '')).length;
  const first = rows.findIndex((row) => isData(row) && wordsOverNumbers(row) < 2);
  const above = rows.slice(0, first < 0 ? undefined : first);
  // A title may hold commas, or mention latitude, but it seldom fills as many cells as the header.
  const [header] = above
    .filter((row) => namesAxes(row) || wordsOverNumbers(row) >= Math.min(2, numeric.length))
    .toSorted((a, b) => Number(namesAxes(b)) - Number(namesAxes(a)) || filledIn(b) - filledIn(a));
  const at = above.indexOf(header);
  return [at, at < 0 ? Math.max(first, 0) : at + 1];
}

function namesOf(header: Row): string[] {
  const seen = new Set<string>();
  return header.map((cell, at) => {
    const name = cell.trim().replace(/\s+/g, ' ');
    const isTaken = seen.has(name);
    seen.add(name);
    if (name === '') return `column ${at + 1}`;
    return isTaken ? `${name} (${at + 1})` : name;
  });
}

export function layoutOf(text: string): Layout {
  // The \r of a \r\n is trimmed off its cell, so a file may mix the two endings.
  const lines = (ending: string): number => text.slice(0, SAMPLE_LETTERS).split(ending).length;
  const newline = lines('\r') > 2 * lines('\n') - 1 ? '\r' : '\n';
  const { delimiter, rows } = sampleOf(text, newline);
  const [header, start] = findHeader(rows);
  const data = rows.slice(start);
  const names = namesOf(rows[header] ?? Array(widthOf(data)).fill(''));

  const cells = names.map((_, at) => columnOf(data, at));
  const columns = names.map((name, at) => ({
    at,
    name,
    mark: markOf(cells[at]),
    kind: kindOf(cells[at]),
    text: cells[at].find(isText),
  }));
  const doubtful = columns.flatMap(({ at, mark }) => (mark ? [] : cells[at].filter(isAmbiguous)));
  const usualMark = delimiter !== ',' && doubtful.some((cell) => cell.includes(',')) ? ',' : '.';
  const decimalMark = doubtful.length > 0 ? (markOf(cells.flat()) ?? usualMark) : undefined;
  return {
    delimiter,
    newline,
    hasHeader: header >= 0,
    start,
    width: names.length,
    titles: rows.slice(0, start).filter((row, at) => at !== header && filledIn(row) > 0).length,
    // A column that is empty so far may yet have numbers, if it has a name.
    columns: columns.filter(({ at }) => ![rows[header]?.[at] ?? '', ...cells[at]].every(isBlank)),
    decimalMark,
  };
}
