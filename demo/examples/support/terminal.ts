import { scope, type Tensor } from 'strew';

const HAS_COLOUR =
  !process.env.NO_COLOR &&
  (Number(process.env.FORCE_COLOR) > 0 || (process.stdout.hasColors?.(256) ?? false));

/** With colour, one line of text shows two rows of a heat map. */
export const LINES_PER_ROW = HAS_COLOUR ? 0.5 : 1;

/** From deep blue through magenta to yellow, in the 256-colour palette. */
const HEAT = [17, 18, 54, 55, 91, 127, 162, 167, 203, 209, 215, 221, 227, 230];
const SHADES = [...'·:░▒▓█'];

const styled = (codes: string, text: string) =>
  HAS_COLOUR ? `\x1b[${codes}m${text}\x1b[0m` : text;
export const bold = (text: string) => styled('1', text);
export const dim = (text: string) => styled('2', text);

/** The entry of `ramp` for a share of the greatest value; none for 0. */
function along<Step>(ramp: Step[], share: number): Step | undefined {
  return share > 0 ? ramp[Math.min(Math.floor(share * ramp.length), ramp.length - 1)] : undefined;
}

function halfBlocks(upperShare: number, lowerShare: number): string {
  const [upper, lower] = [along(HEAT, upperShare), along(HEAT, lowerShare)];
  if (upper === undefined) return lower === undefined ? ' ' : styled(`38;5;${lower}`, '▄');
  return styled(`38;5;${upper}${lower === undefined ? '' : `;48;5;${lower}`}`, '▀');
}

/** Draws a matrix of values from 0 up; 0 is left blank. */
export function heatMap(grid: Tensor): string {
  const rows = grid.toArray() as number[][];
  const greatest = Math.max(...rows.flat());
  const shares = rows.map((row) => row.map((value) => value / greatest));
  const lines = HAS_COLOUR
    ? shares.flatMap((row, y) =>
        y % 2 ? [] : [row.map((share, x) => halfBlocks(share, shares[y + 1]?.[x] ?? 0))],
      )
    : shares.map((row) => row.map((share) => along(SHADES, share) ?? ' '));
  return lines.map((cells) => `  ${cells.join('')}`.trimEnd()).join('\n');
}

/** A bar that fills `share` of `width` columns, to an eighth of a column. */
export function bar(share: number, width: number): string {
  const eighths = Math.round(share * width * 8);
  const blocks = '█'.repeat(eighths >> 3) + ' ▏▎▍▌▋▊▉'.charAt(eighths % 8).trim();
  return styled(`38;5;${along(HEAT, 0.8 * share)}`, blocks.padEnd(width));
}

export const TIMED_RUNS = 51;

/** The result of `compute`, and the median time of running it `TIMED_RUNS` times. */
export function timed<Result>(compute: () => Result): { result: Result; time: string } {
  const times = Array.from({ length: TIMED_RUNS }, () =>
    scope(() => {
      const start = performance.now();
      compute();
      return performance.now() - start;
    }),
  );
  const ms = times.sort((a, b) => a - b)[TIMED_RUNS >> 1];
  const time = ms < 1 ? `${(ms * 1000).toFixed(ms < 0.01 ? 1 : 0)} µs` : `${ms.toFixed(2)} ms`;
  return { result: scope(compute), time };
}
