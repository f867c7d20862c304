// Draws a diagram as SVG.
import { el, svg, wirePath } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import type { Box } from './diagrams.js';
import { BOX_HEIGHT, layOut, type Spot } from './layout.js';

const MOST_BOXES = 200;
const MOST_LETTERS = 26;
const PADDING = 10;
/** A wide diagram shrinks this far, and then scrolls. */
const LEAST_SCALE = 0.7;

const clipped = (text: string): string =>
  text.length > MOST_LETTERS ? `${text.slice(0, MOST_LETTERS - 1)}…` : text;

const linesOf = ({ title, detail }: Box): string[] => [title, detail].map(clipped);

const isLeaf = ({ kind }: Box): boolean => kind === 'input' || kind === 'constant';

function widthOf(box: Box): number {
  const [title, detail] = linesOf(box);
  return Math.max(title.length * 7.9, detail.length * 6.1) + 22;
}

function drawBox({ x, y, width }: Spot, box: Box): SVGElement {
  const [title, detail] = linesOf(box);
  return svg(
    'g',
    { 'data-kind': box.kind, transform: `translate(${x} ${y})` },
    svg('title', {}, `${box.title}: ${box.detail}\n${box.outputs.join(', ')}`),
    svg('rect', { x: -width / 2, width, height: BOX_HEIGHT, rx: isLeaf(box) ? BOX_HEIGHT / 2 : 8 }),
    svg('text', { y: 17 }, title),
    svg('text', { y: 31, class: 'detail' }, detail),
    ...box.regions.map((region, at) =>
      svg(
        'g',
        { class: 'region', transform: `translate(${width / 2 - 5 - 19 * at} 0)` },
        svg('circle', { r: 9 }),
        svg('text', { y: 3.5 }, String(region)),
      ),
    ),
  );
}

function drawWire(wire: Spot[]): SVGElement {
  const points = wire.flatMap(({ x, y }) => [
    { x, y },
    { x, y: y + BOX_HEIGHT },
  ]);
  const [from, to] = [wire[0], wire[wire.length - 1]].map(({ box }) => box?.regions ?? []);
  const isFused = from.some((region) => to.includes(region));
  return svg('path', { d: wirePath(points.slice(1, -1)), class: isFused ? 'fused' : undefined });
}

/** The first `MOST_BOXES` boxes, counting only the inputs and constants that those ops read. */
function beginningOf(boxes: Box[]): Box[] {
  if (boxes.length <= MOST_BOXES) return boxes;
  const ops = boxes.filter((box) => !isLeaf(box)).slice(0, MOST_BOXES / 2);
  const read = new Set(ops.flatMap(({ inputs }) => inputs));
  const leaves = boxes.filter((box) => isLeaf(box) && read.has(box.outputs[0]));
  return [...leaves.slice(0, MOST_BOXES - ops.length), ...ops];
}

export function drawDiagram(frame: HTMLElement, boxes: Box[]): void {
  if (boxes.length === 0) {
    frame.replaceChildren(el('p', {}, 'No steps ran.'));
    return;
  }
  const shown = beginningOf(boxes);
  const layout = layOut(shown, widthOf);
  const [width, height] = [layout.width + 2 * PADDING, layout.height + 2 * PADDING];
  const picture = svg(
    'svg',
    { viewBox: `${-PADDING} ${-PADDING} ${width} ${height}` },
    ...layout.wires.map(drawWire),
    ...layout.spots.flatMap((spot) => (spot.box ? drawBox(spot, spot.box) : [])),
  );
  picture.style.width = `clamp(${width * LEAST_SCALE}px, 100%, ${width}px)`;
  const notice = `Showing ${formatCount(shown.length)} of ${formatCount(boxes.length)} nodes.`;
  frame.replaceChildren(...(shown === boxes ? [] : [el('p', {}, notice)]), picture);
  if (frame.scrollWidth > frame.clientWidth || frame.scrollHeight > frame.clientHeight) {
    picture.before(el('p', {}, 'Scroll to see the rest.'));
  }
  frame.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, 0);
}
