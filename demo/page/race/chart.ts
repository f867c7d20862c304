// One event's bars: each contender's speed, as a multiple of the loop's.
import * as Plot from '@observablehq/plot';
import { formatRatio, formatTime } from '../shared/format.js';
import type { Contender, Result } from './contenders.js';

const ROW_HEIGHT = 38;

/** `results` go with `contenders`, and have gaps where one is off or has not yet run. */
export function drawBars(
  frame: HTMLElement,
  contenders: Contender[],
  results: (Result | undefined)[],
): void {
  const [loop] = results;
  const rows = contenders.map(({ label, colour, engine }, at) => {
    const result = results[at];
    if (typeof result !== 'number' || typeof loop !== 'number') {
      return { label, colour, speed: 0, text: result ? 'failed' : engine ? '–' : 'off' };
    }
    const speed = loop / result;
    return { label, colour, speed, text: `${formatTime(result)}  ·  ${formatRatio(speed)}` };
  });
  const most = Math.max(2, ...rows.map(({ speed }) => speed));
  const bar = { y: 'label', insetTop: 22, insetBottom: 7, r: 4 };
  const caption = { y: 'label', dy: -8, fontSize: 12.5 };
  frame.replaceChildren(
    Plot.plot({
      width: frame.clientWidth,
      height: rows.length * ROW_HEIGHT,
      margin: 0,
      ariaLabel: rows.map(({ label, text }) => `${label}: ${text}`).join('; '),
      x: { domain: [0, most], axis: null },
      y: { domain: rows.map(({ label }) => label), axis: null, padding: 0 },
      marks: [
        Plot.barX(rows, { ...bar, x: most, fill: 'var(--sunken)' }),
        Plot.barX(
          rows.filter(({ speed }) => speed > 0),
          { ...bar, x: ({ speed }) => Math.max(speed, most / 40), fill: 'colour' },
        ),
        Plot.text(rows, { ...caption, text: 'label', frameAnchor: 'left', fill: 'var(--muted)' }),
        Plot.text(rows, { ...caption, text: 'text', frameAnchor: 'right', fontWeight: 600 }),
      ],
    }),
  );
}
