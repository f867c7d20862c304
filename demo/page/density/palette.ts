// The map's colours, from the lowest value to the highest.

const PALETTE = ['#241456', '#6a1f86', '#c22f6e', '#f2611f', '#fcb43c', '#fffbe0'];

export const LEVELS = 256;

const channels = (colour: string): number[] =>
  [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));

function blend(level: number): number[] {
  const position = (level / LEVELS) * (PALETTE.length - 1);
  const stop = Math.floor(position);
  const [from, to] = [channels(PALETTE[stop]), channels(PALETTE[stop + 1])];
  return [...from.map((value, at) => value + (to[at] - value) * (position - stop)), 255];
}

/** An RGBA pixel for each level. */
export const PIXELS = new Uint32Array(
  Uint8Array.from(Array.from({ length: LEVELS }, (_, level) => blend(level)).flat()).buffer,
);

/** The palette from `start`, which is 0 to 1, as a CSS gradient. */
export function gradientFrom(start: number): string {
  const stops = Array.from({ length: 11 }, (_, at) => start + ((1 - start) * at) / 10);
  const colours = stops.map((stop) => `rgb(${blend(stop * (LEVELS - 1)).slice(0, 3)})`);
  return `linear-gradient(to right, ${colours})`;
}
