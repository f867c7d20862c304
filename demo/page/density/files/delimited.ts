// Reads the chosen columns of a CSV or TSV file.
import Papa from 'papaparse';
import { formatCount, formatFew, plural } from '../../shared/format.js';
import { isMissing, numberIn } from './cells.js';
import { isBlank, type Layout, layoutOf } from './layout.js';
import { MOST_ROWS, tooLarge } from './limits.js';
import {
  type Column,
  chosenIn,
  findAxes,
  guessReading,
  type Reading,
  type Table,
} from './table.js';

const CHUNK_LETTERS = 2 ** 20;
/** The start of a file whose commas would otherwise pass for a table's. */
const MARKUP = /^\s*(\{\s*"|\[\s*[[{]|<[?!]|<(html|kml|gpx)\b)/i;
const TOTAL = /^((grand )?totals?|sum|summe|gesamt)\s*:?$/i;
const WANTED =
  'The map needs two columns of numbers, with commas, semicolons or tabs between them.';

type Row = string[];
export type OnProgress = (share: number) => void;

const quoted = (cell: string): string => {
  const text = cell.trim();
  return `“${text.length > 40 ? `${text.slice(0, 39)}…` : text}”`;
};

/** Rows that have the same fault: how many, and a word on the first. */
class Tally {
  count = 0;
  first = '';

  add(number: number, detail: string): void {
    if (this.count++ === 0) this.first = `row ${formatCount(number)}, with ${quoted(detail)}`;
  }
}

/** No fewer than the rows, which makes it a quick way to refuse a file or to make room for it. */
function countLines(text: string, { newline }: Layout): number {
  let count = 0;
  for (let at = 0; at < text.length; count++) at = text.indexOf(newline, at) + 1 || text.length;
  return count;
}

/** Rows are numbered from 1, as a spreadsheet numbers them. */
function forEachRow(
  text: string,
  { delimiter, newline }: Layout,
  visit: (row: Row, number: number) => void,
  onProgress: OnProgress,
): void {
  let passed = 0;
  const config = {
    delimiter,
    newline,
    chunkSize: CHUNK_LETTERS,
    chunk({ data, errors, meta }: Papa.ParseResult<Row>) {
      // A stray quote swallows the rows after it. The row that a chunk cuts short is not judged.
      const stray = errors.find(({ row = 0 }) => row < data.length)?.row;
      const isEndless = data.length === 0 && text.length - meta.cursor > CHUNK_LETTERS;
      if (stray !== undefined || isEndless) {
        const number = formatCount(passed + (stray ?? 0) + 1);
        throw new Error(`row ${number} has a quotation mark that does not close with its cell.`);
      }
      for (const row of data) visit(row, ++passed);
      onProgress(meta.cursor / text.length);
    },
  };
  Papa.parse<Row>(text, config);
}

/** A word on the columns that are named as x and y would be, but hold only text. */
function whyNotNamedAxes({ columns }: Layout): string | undefined {
  const column = findAxes(columns)?.find(({ kind }) => kind === 'text');
  return column?.text && `${column.name} holds text such as ${quoted(column.text)}, not numbers.`;
}

function whyNoPoints(text: string, layout: Layout): string {
  if (isBlank(text)) return 'it is empty.';
  const names = layout.columns.map(({ name }) => quoted(name));
  if (names.length < 2) return `it has only one column. ${WANTED}`;
  if (layout.columns.every(({ kind }) => kind === 'empty')) {
    return 'it has no rows below its header.';
  }
  return `${whyNotNamedAxes(layout) ?? `its columns are ${formatFew(names)}.`} ${WANTED}`;
}

function readNumbers(text: string, layout: Layout, reading: Reading, onProgress: OnProgress) {
  const { start, width } = layout;
  const most = countLines(text, layout) - start;
  if (most > MOST_ROWS) throw tooLarge(plural(most, 'row'));
  const chosen = chosenIn(reading).map((at) => {
    const column = layout.columns.find((each) => each.at === at);
    const mark = column?.mark ?? reading.decimalMark ?? '.';
    return { at, name: column?.name, mark, numbers: new Float64Array(most), words: new Tally() };
  });
  const overlong = new Tally();
  let count = 0;
  let last: Row = [];

  function visit(row: Row, number: number): void {
    if (number <= start || row.every(isBlank)) return;
    // A delimiter in unquoted text has moved the cells after it into the wrong columns.
    if (row.length > width && !row.slice(width).every(isBlank)) {
      overlong.add(number, row.join(layout.delimiter));
      return;
    }
    for (const { at, mark, numbers, words } of chosen) {
      const cell = row[at] ?? '';
      numbers[count] = numberIn(cell, mark);
      if (Number.isNaN(numbers[count]) && !isMissing(cell)) words.add(number, cell);
    }
    count++;
    last = row;
  }
  forEachRow(text, layout, visit, onProgress);

  const tooLong = `more cells than the header’s ${width}; the first is ${overlong.first}.`;
  if (count === 0) throw new Error(`every row has ${tooLong}`);
  const remarks = chosen
    .filter(({ words }) => words.count > 0)
    .map(
      ({ name, words }) =>
        `${name} has ${plural(words.count, 'cell')} of text; the first is in ${words.first}.`,
    );
  if (overlong.count > 0)
    remarks.push(`Left out: ${plural(overlong.count, 'row')} with ${tooLong}`);
  if (last.some((cell) => TOTAL.test(cell.trim()))) {
    count--;
    remarks.push('Left out: the last row, which holds totals.');
  }
  return { numbers: chosen.map(({ numbers }) => numbers.subarray(0, count)), remarks };
}

/** Without a `wanted` reading, it guesses one. */
export function readDelimited(text: string, wanted: Reading | null, onProgress: OnProgress): Table {
  if (MARKUP.test(text)) throw new Error(`it looks like JSON or XML, not a table. ${WANTED}`);
  const layout = layoutOf(text);
  const { hasHeader, titles, decimalMark } = layout;
  const offered = layout.columns.filter(({ kind }) => kind !== 'text');
  const axes: Column[] = findAxes(offered) ?? [];
  const likely = offered.filter((column) => column.kind === 'numbers' || axes.includes(column));
  if (likely.length < 2 || likely.every(({ kind }) => kind === 'empty')) {
    throw new Error(whyNoPoints(text, layout));
  }
  const reading = wanted ?? { ...guessReading(likely), decimalMark };
  const { numbers, remarks } = readNumbers(text, layout, reading, onProgress);
  const onLayout = [
    !hasHeader && 'It has no header.',
    titles > 0 && `Passed over: ${plural(titles, 'row')} above the table.`,
    whyNotNamedAxes(layout),
  ].filter((remark) => typeof remark === 'string');
  return {
    columns: offered.map(({ at, name }) => ({ at, name })),
    reading,
    numbers,
    remarks: [...onLayout, ...remarks],
  };
}
