// What the map says over its picture: the meaning of the colours, and what is not as it seems.
import { button, el, passFocus } from '../shared/dom.js';
import { formatCompact, formatWithin, plural } from '../shared/format.js';
import { gradientFrom } from './palette.js';
import type { Scale } from './scale.js';

/** An end that some bins lie beyond is marked, and the furthest of them is given. */
export function showLegend(legend: Element, title: string, scale: Scale | undefined): void {
  if (scale === undefined) {
    legend.replaceChildren('No points in view');
    return;
  }
  const { ends, whole, isLogarithmic, start } = scale;
  const span = ends[1] - ends[0] || Math.abs(ends[0]) / 1e4;
  const [low, high, least, most] = formatWithin(span, [...ends, ...whole]);
  if (ends[0] === ends[1]) {
    legend.replaceChildren(el('p', {}, `${title}: `, el('span', {}, low), ' in every bin'));
    return;
  }
  const [isCutBelow, isCutAbove] = [whole[0] < ends[0], whole[1] > ends[1]];
  const beyond = [isCutBelow && ` · lowest ${least}`, isCutAbove && ` · highest ${most}`];
  legend.replaceChildren(
    el('p', {}, title, isLogarithmic && ' (log)', el('small', {}, ...beyond)),
    el('i', { style: `background: ${gradientFrom(start)}` }),
    el('span', {}, isCutBelow && '≤ ', low),
    el('span', {}, isCutAbove && '≥ ', high),
  );
}

interface Remarks {
  /** How many points are out of view. */
  outside: number;
  /** Of y against x. */
  stretch: number;
  isInexact: boolean;
}

const INEXACT = 'WebGPU has only float32, which may distort these values. Run on wasm to be sure.';

/** Gives the function that shows the remarks. `heir` gets the focus when “Show all” goes. */
export function remarksIn(frame: Element, heir: HTMLElement, showAll: () => void) {
  const [missing, stretched, inexact] = [el('span'), el('p'), el('p', {}, INEXACT)];
  const offer = el('p', {}, missing, button('Show all', showAll));
  frame.append(offer, stretched, inexact);
  for (const remark of [offer, stretched, inexact]) remark.hidden = true;
  return ({ outside, stretch, isInexact }: Remarks): void => {
    const [axis, ratio] = stretch > 1 ? ['y', stretch] : ['x', 1 / stretch];
    if (outside === 0) passFocus(offer, heir);
    offer.hidden = outside === 0;
    missing.textContent = `${plural(outside, 'point')} out of view`;
    inexact.hidden = !isInexact;
    stretched.hidden = ratio < 1.005;
    stretched.textContent = `Not to scale: ${axis} is stretched ${formatCompact(ratio)} times`;
  };
}
