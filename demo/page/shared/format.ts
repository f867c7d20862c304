// Numbers and errors as the page prints them.

const whole = new Intl.NumberFormat('en');
const short = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const formatCount = (count: number): string => whole.format(count);

export const formatCompact = (value: number): string => compact.format(value);

export const formatTime = (ms: number): string =>
  ms < 1000 ? `${short.format(ms)} ms` : `${short.format(ms / 1000)} s`;

export const formatShape = (shape: readonly (number | null)[] | null): string =>
  shape === null ? '[…]' : `[${shape.map((size) => size ?? '?').join(', ')}]`;

export const plural = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);

/** A number, or nested arrays of them, as source code. Six digits hide float32's rounding. */
export function formatValues(values: unknown): string {
  if (Array.isArray(values)) return `[${values.map(formatValues).join(', ')}]`;
  return String(Number.isInteger(values) ? values : Number(Number(values).toPrecision(6)));
}

export const formatRatio = (ratio: number): string =>
  `${ratio < 10 ? ratio.toPrecision(2) : Math.round(ratio)}×`;
