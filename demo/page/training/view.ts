// Shows a snapshot of training, and the neighbours of the airport that the user points at.
import { choice } from '../shared/choice.js';
import { el, find, onWidthChange } from '../shared/dom.js';
import { formatCount, formatList, formatTime, plural } from '../shared/format.js';
import type { Network } from '../shared/network.js';
import { showFigures } from '../shared/report.js';
import { type Dot, dotsOf, REGIONS } from './airports.js';
import { drawAirports, drawLoss } from './charts.js';
import { neighboursOf } from './neighbours.js';
import type { Snapshot } from './worker.js';

const FIRST_CHOSEN = 'AUS';

function noteOn(pinned: Dot[]): string {
  if (pinned.length === 0) return '';
  const states = [...new Set(pinned.map(({ state }) => state))].sort();
  const count = plural(pinned.length, 'airport');
  return `◇ Off this map, and pinned to its edge: ${count} in ${formatList(states)}`;
}

/** Returns the function that shows a snapshot with the losses so far, each as `[step, loss]`. */
export function createView(part: HTMLElement, network: Network) {
  const dots = dotsOf(network);
  const frame = find(part, '.embedding');
  const picker = find<HTMLSelectElement>(part, 'select');
  const layouts = [
    { value: true, label: 'Learned' },
    { value: false, label: 'Real map' },
  ];
  const isLearned = choice('Places', layouts, draw);
  let latest: [Snapshot, [number, number][]] | undefined;
  let dotAt = (_left: number, _top: number): number => -1;

  function draw(): void {
    if (latest === undefined) return;
    const [{ places, embeddings, step, steps, loss, stepMs, match }, losses] = latest;
    const placed = isLearned.value
      ? dots.map((dot, at) => ({ ...dot, x: places[2 * at], y: places[2 * at + 1] }))
      : dots;
    const chosen = picker.selectedIndex;
    const neighbours = neighboursOf(chosen, embeddings, dots.length);
    const near = neighbours.map(({ airport }) => placed[airport]);
    const plot = drawAirports(frame, placed, placed[chosen], near);
    dotAt = plot.dotAt;
    find(part, '.pinned').textContent = noteOn(plot.pinned);
    drawLoss(find(part, '.loss'), losses, steps);
    find(part, '.neighbours').replaceChildren(
      ...near.map(({ code, name, region }, at) =>
        el(
          'li',
          { 'data-hue': region },
          el('b', {}, code),
          el('span', {}, name),
          el('small', {}, neighbours[at].distance.toFixed(2)),
        ),
      ),
    );
    showFigures(part, {
      Step: `${formatCount(step)} of ${formatCount(steps)}`,
      Loss: loss.toFixed(3),
      'Time per step': formatTime(stepMs),
      'Match to the real map (R²)': match.toFixed(2),
    });
  }

  function point({ clientX, clientY }: MouseEvent): void {
    const { left, top } = frame.getBoundingClientRect();
    const found = dotAt(clientX - left, clientY - top);
    if (found < 0 || found === picker.selectedIndex) return;
    picker.selectedIndex = found;
    draw();
  }

  picker.append(
    ...dots.map(({ code, name }) => el('option', { value: code }, `${code} · ${name}`)),
  );
  picker.value = FIRST_CHOSEN;
  picker.addEventListener('change', draw);
  // A finger that moves is scrolling the page, so it chooses only by a tap.
  frame.addEventListener('pointermove', (event) => event.pointerType === 'mouse' && point(event));
  frame.addEventListener('click', point);
  find(part, '.toolbar').append(isLearned.element);
  find(part, '.regions').append(
    ...Object.keys(REGIONS).map((name, hue) => el('li', { 'data-hue': hue }, name)),
  );
  onWidthChange(frame, draw);

  return (snapshot: Snapshot, losses: [number, number][]): void => {
    latest = [snapshot, losses];
    draw();
  };
}
