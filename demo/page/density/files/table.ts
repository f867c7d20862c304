// A file as columns of numbers, whatever its format, and the guess at which of them to draw.

export interface Column {
  /** Its place among the file's columns. */
  at: number;
  name: string;
}

export type DecimalMark = '.' | ',';

/** How to read a file. The map guesses this, and the visitor can change it. */
export interface Reading {
  x: number;
  y: number;
  value: number | undefined;
  /** For the columns whose numbers could be read either way, such as 1,234, if there are any. */
  decimalMark?: DecimalMark | undefined;
}

export interface Table {
  /** The columns that can be chosen. */
  columns: Column[];
  reading: Reading;
  /** Those of x, of y, and of the value if there is one. A cell without a number is NaN. */
  numbers: Float64Array[];
  /** What was passed over, and what else the visitor could not tell from the picture. */
  remarks: string[];
}

const LONGITUDE = /^(lon|lng|long|longitude?|longitudine|längengrad)s?$/;
const LATITUDE = /^(lat|latitude?|latitudine|breitengrad)s?$/;
/** The names that x and y go by, likeliest first. */
const AXES = [
  [LONGITUDE, LATITUDE],
  [/^(x|easting)s?$/, /^(y|northing)s?$/],
];
const VALUE = /^(value|weight)s?$/;
/** These label the points, and measure nothing. */
const LABEL = /^(ids?|idx|index|indices|keys?|zip|postcode|code|date)$/;

/** In lower case: `pickupLat`, `PICKUP_LAT` and `Pickup (lat.)` have the same words. */
const wordsOf = (name: string): string[] =>
  name
    .normalize()
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .match(/\p{L}+/gu) ?? [];

const hasWord = (name: string, word: RegExp): boolean => wordsOf(name).some((w) => word.test(w));

export const isLabel = (name: string): boolean => hasWord(name, LABEL);

export const isAxis = (name: string): boolean => AXES.flat().some((word) => hasWord(name, word));

export const namesDegrees = (x: string, y: string): boolean =>
  hasWord(x, LONGITUDE) && hasWord(y, LATITUDE);

/** The shortest name wins, so that `lat` comes before `lat_error`. */
function findNamed<T extends { name: string }>(all: T[], word: RegExp): T | undefined {
  return all
    .filter(({ name }) => hasWord(name, word))
    .toSorted((a, b) => wordsOf(a.name).length - wordsOf(b.name).length)[0];
}

/** The two of `all` whose names say that they are x and y. */
export function findAxes<T extends { name: string }>(all: T[]): [x: T, y: T] | undefined {
  for (const words of AXES) {
    const [x, y] = words.map((word) => findNamed(all, word));
    if (x && y && x !== y) return [x, y];
  }
  return undefined;
}

/** Goes by the names of two or more columns, and failing that by their order. */
export function guessReading(columns: Column[]): Reading {
  const measures = columns.filter(({ name }) => !isLabel(name));
  const [x, y] = findAxes(columns) ?? (measures.length >= 2 ? measures : columns);
  const others = measures.filter((column) => column !== x && column !== y);
  return { x: x.at, y: y.at, value: (findNamed(others, VALUE) ?? others[0])?.at };
}

export const chosenIn = ({ x, y, value }: Reading): number[] =>
  value === undefined ? [x, y] : [x, y, value];
