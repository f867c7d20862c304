// The plot of the airports, and the loss curve.
import * as Plot from '@observablehq/plot';
import { STATES } from '../shared/network.js';
import type { Dot } from './airports.js';

const MOST_LANDMARKS = 14;
/** In pixels. */
const LABEL_SPACING = 42;
/** The loss axis covers these from the start, so that it stands still. */
const USUAL_LOSSES = [0.5, 0.75];
/** In pixels. It holds the labels of the dots on the edge. */
const MARGIN = { x: 16, y: 26 };
const hueOf = ({ region }: Dot): string => `var(--hue-${region})`;

/** The busiest airports, but for those that lie within `spacing` of another label. */
function landmarksAmong(dots: Dot[], chosen: Dot, spacing: number): Dot[] {
  const labelled = [chosen];
  for (const dot of dots.toSorted((a, b) => b.flights - a.flights).slice(0, MOST_LANDMARKS)) {
    if (labelled.every(({ x, y }) => Math.hypot(x - dot.x, y - dot.y) > spacing))
      labelled.push(dot);
  }
  return labelled.slice(1);
}

/**
 * Draws `dots` in `frame`. Gives those that lie beyond it, and are `pinned` to its edge, and a
 * function that finds the dot near a point of the frame.
 */
export function drawAirports(frame: HTMLElement, dots: Dot[], chosen: Dot, neighbours: Dot[]) {
  const [width, height] = [frame.clientWidth - 2 * MARGIN.x, frame.clientHeight - 2 * MARGIN.y];
  const kmPerPixel = 2 * Math.max(STATES[0] / width, STATES[1] / height);
  const axis = (pixels: number) => ({
    domain: [-0.5, 0.5].map((end) => end * pixels * kmPerPixel),
    axis: null,
    clamp: true,
  });
  const isPinned = ({ x, y }: Dot): boolean =>
    2 * Math.abs(x) > width * kmPerPixel || 2 * Math.abs(y) > height * kmPerPixel;
  const [pinned, within] = [dots.filter(isPinned), dots.filter((dot) => !isPinned(dot))];
  const place = { x: 'x', y: 'y' };
  const circle = { ...place, r: 'flights', fill: hueOf };
  const diamond = { ...place, r: 4, symbol: 'diamond2', fill: 'var(--surface)' };
  const ring = { stroke: 'currentColor', strokeWidth: 1.5 };
  const label = { ...place, text: 'code', dy: -13, stroke: 'var(--surface)', strokeWidth: 4 };
  const near = [chosen, ...neighbours];
  const landmarks = landmarksAmong(dots, chosen, LABEL_SPACING * kmPerPixel);
  // One broken line is far quicker to draw than a link for each airport.
  const spokes = dots.flatMap((dot) => (dot.flights > 0 ? [dot, dots[dot.partner], {}] : []));
  const plot = Plot.plot({
    width: frame.clientWidth,
    height: frame.clientHeight,
    margin: MARGIN.y,
    marginLeft: MARGIN.x,
    marginRight: MARGIN.x,
    ariaLabel: 'Airports, coloured by region',
    x: axis(width),
    y: axis(height),
    r: { range: width < 500 ? [2, 7] : [3, 11] },
    marks: [
      Plot.line(spokes, { ...place, stroke: 'var(--wire)', strokeOpacity: 0.55, strokeWidth: 0.6 }),
      Plot.dot(within, { ...circle, fillOpacity: 0.8, stroke: 'var(--surface)', strokeWidth: 0.8 }),
      Plot.dot(pinned, { ...diamond, stroke: hueOf }),
      Plot.link(neighbours, { x1: chosen.x, y1: chosen.y, x2: 'x', y2: 'y', strokeWidth: 1.2 }),
      Plot.dot(
        near.filter((dot) => !isPinned(dot)),
        { ...circle, ...ring },
      ),
      Plot.dot(near.filter(isPinned), { ...diamond, ...ring }),
      Plot.text(landmarks, { ...label, fill: 'var(--muted)', fontSize: 11, fontWeight: 600 }),
      Plot.text([chosen], {
        ...label,
        fill: 'currentColor',
        fontSize: 14,
        fontWeight: 700,
        dy: -18,
      }),
    ],
  });
  frame.replaceChildren(plot);

  const dotAt = (left: number, top: number): number => {
    const [x, y] = [plot.scale('x'), plot.scale('y')];
    const gaps = dots.map((dot) => Math.hypot(x?.apply(dot.x) - left, y?.apply(dot.y) - top));
    const least = Math.min(...gaps);
    return least < 40 ? gaps.indexOf(least) : -1;
  };
  return { pinned, dotAt };
}

export function drawLoss(frame: HTMLElement, losses: [number, number][], steps: number): void {
  const span = [...USUAL_LOSSES, ...losses.map(([, loss]) => loss)];
  frame.replaceChildren(
    Plot.plot({
      width: frame.clientWidth,
      height: frame.clientHeight,
      marginTop: 10,
      marginLeft: 34,
      marginBottom: 20,
      ariaLabel: 'Loss by training step',
      x: { domain: [0, steps], ticks: 3, tickSize: 0, label: null },
      y: {
        domain: [Math.min(...span), Math.max(...span)],
        ticks: 3,
        grid: true,
        tickSize: 0,
        label: null,
      },
      marks: [
        Plot.line(losses, { stroke: 'var(--accent)', strokeWidth: 1.75 }),
        Plot.dot(losses.slice(-1), { fill: 'var(--accent)', r: 3.5 }),
      ],
    }),
  );
}
