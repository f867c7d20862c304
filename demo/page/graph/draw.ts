// Draws a diagram as SVG.
import { el, svg, wirePath } from '../shared/dom.js';
import { formatCount } from '../shared/format.js';
import type { Box } from './diagrams.js';
import { BOX_HEIGHT, layOut, type Spot } from './layout.js';

const MOST_BOXES = 200;
const MOST_LETTERS = 26;
const PADDING = 4;
/** A wide diagram shrinks this far, and then scrolls. */
const LEAST_SCALE = 0.7;

const clipped = (text: string): string =>
  text.length > MOST_LETTERS ? `${text.slice(0, MOST_LETTERS - 1)}…` : text;

const linesOf = ({ title, detail, device }: Box): string[] =>
  [title, device ? `${detail} · ${device}` : detail].map(clipped);

function widthOf(box: Box): number {
  const [title, detail] = linesOf(box);
  return Math.max(title.length * 7.9, detail.length * 6.1) + 22;
}

function drawBox({ x, y, width }: Spot, box: Box): SVGElement {
  const [title, detail] = linesOf(box);
  const isLeaf = box.kind === 'input' || box.kind === 'constant';
  return svg(
    'g',
    { 'data-kind': box.kind, 'data-device': box.device, transform: `translate(${x} ${y})` },
    svg('title', {}, `${box.outputs.join(', ')}: ${box.detail}`),
    svg('rect', { x: -width / 2, width, height: BOX_HEIGHT, rx: isLeaf ? BOX_HEIGHT / 2 : 8 }),
    svg('text', { y: 17 }, title),
    svg('text', { y: 31, class: 'detail' }, detail),
  );
}

function drawWire(wire: Spot[]): SVGElement {
  const points = wire.flatMap(({ x, y }) => [
    { x, y },
    { x, y: y + BOX_HEIGHT },
  ]);
  const isFused = [wire[0], wire[wire.length - 1]].every(({ box }) => box?.kind === 'fused');
  return svg('path', { d: wirePath(points.slice(1, -1)), class: isFused ? 'fused' : undefined });
}

/** The first `MOST_BOXES` boxes, counting only the inputs and constants that those ops read. */
function beginningOf(boxes: Box[]): Box[] {
  if (boxes.length <= MOST_BOXES) return boxes;
  const ops = boxes.filter(({ inputs }) => inputs.length > 0).slice(0, MOST_BOXES / 2);
  const read = new Set(ops.flatMap(({ inputs }) => inputs));
  const leaves = boxes.filter(({ inputs, outputs }) => inputs.length === 0 && read.has(outputs[0]));
  return [...leaves.slice(0, MOST_BOXES - ops.length), ...ops];
}

export function drawDiagram(frame: HTMLElement, boxes: Box[]): void {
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
}
