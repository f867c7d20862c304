// Numbers and errors as the page prints them.

const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const formatCount = (count: number): string => whole.format(count);

export const formatCompact = (value: number): string => compact.format(value);

/** Each of `values` with enough digits to place it within a hundredth of `span`. */
export function formatWithin(span: number, values: number[]): string[] {
  const isClose = (digits: number): boolean =>
    values.every((value) => !(Math.abs(Number(value.toPrecision(digits)) - value) > span / 100));
  let digits = 3;
  while (digits < 17 && !isClose(digits)) digits++;
  return values.map((value) => {
    const size = Math.abs(value);
    if (Number.isInteger(value) && size < 1e5) return formatCount(value);
    const isExtreme = size < 1e-4 || size >= 1e15;
    const notation = isExtreme ? 'scientific' : digits > 3 ? 'standard' : 'compact';
    return value.toLocaleString('en', { notation, maximumSignificantDigits: digits });
  });
}

export function formatTime(ms: number): string {
  if (ms < 0.1) return `${short.format(ms * 1000)} µs`;
  return ms < 1000 ? `${short.format(ms)} ms` : `${short.format(ms / 1000)} s`;
}

export const formatShape = (shape: readonly (number | null)[] | null): string =>
  shape === null ? '[…]' : `[${shape.map((size) => size ?? '?').join(', ')}]`;

export const formatList = (items: string[]): string => new Intl.ListFormat('en-GB').format(items);

/** A list that a file may make as long as it likes. */
export const formatFew = (items: string[]): string =>
  formatList(
    items.length > 6 ? [...items.slice(0, 5), `${formatCount(items.length - 5)} more`] : items,
  );

export const plural = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

/** The library's message about a file, without its advice to programmers or its raw bytes. */
export const faultOf = (error: unknown): string =>
  messageOf(error)
    .replace(/^(read|load)[A-Z]\w+: /, '')
    .replace(/: it starts with ".*/s, '')
    .replace(/; (if it is an \S+ file, )?use (read|load)[A-Z]\w+$/, '');

/** The fewest digits that read back as `value`, taking it for a float32 if it can be one. */
function shortest(value: number): string {
  if (Number.isSafeInteger(value) || Math.fround(value) !== value) return String(value);
  let digits = 1;
  while (Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return String(Number(value.toPrecision(digits)));
}

/** A number, or nested arrays of them, as source code. */
export const formatValues = (values: unknown): string =>
  Array.isArray(values) ? `[${values.map(formatValues).join(', ')}]` : shortest(Number(values));

export const formatRatio = (ratio: number): string =>
  `${ratio < 10 ? ratio.toPrecision(2) : Math.round(ratio)}×`;
