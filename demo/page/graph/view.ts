// Shows what became of a model.
import { el, find } from '../shared/dom.js';
import { formatCompact, formatCount, formatFew, formatList, formatTime } from '../shared/format.js';
import { showFigures, showProblem } from '../shared/report.js';
import type { Step } from './diagrams.js';
import { drawDiagram } from './draw.js';
import { labelOf, type Wishes } from './feeds.js';
import { showOutputs } from './tensors.js';
import type { Inspection, Times } from './worker.js';

const MOST_ROWS = 200;

/** With no GPU, the placer's reasons are estimates for one that is not there. */
function showSteps(body: Element, steps: Step[], hasGpu: boolean): void {
  const rows = steps.slice(0, MOST_ROWS).map(({ op, region, types, device, reason }) => {
    const number = region !== undefined && el('span', { class: 'region' }, `${region}`);
    return el(
      'tr',
      {},
      el('td', {}, el('code', {}, el('b', {}, op)), number),
      el('td', { class: 'types' }, types.join(', ')),
      el('td', {}, el('span', { class: 'badge', 'data-device': device }, device)),
      el('td', {}, hasGpu ? reason : 'WebGPU is not available here'),
    );
  });
  const rest = `and ${formatCount(steps.length - MOST_ROWS)} more`;
  if (steps.length > MOST_ROWS) rows.push(el('tr', {}, el('td', { colspan: 4 }, rest)));
  body.replaceChildren(...rows);
}

/** A model is not to blame for a file that does not fit, nor for values that the page made up. */
function problemWith({ inputs, failure }: Inspection): string {
  const faults = inputs.flatMap(({ fault }) => fault ?? []);
  if (faults.length > 0) return faults.join('\n');
  const names = (isMadeUp: boolean): string =>
    formatList(inputs.filter((input) => input.isMadeUp === isMadeUp).map(({ name }) => name));
  const [madeUp, given] = [names(true), names(false)];
  const advice = 'Drop .npy files with real inputs, or change their sizes.';
  const cause = !madeUp
    ? 'did not run on its inputs.'
    : given
      ? `did not run on your ${given} together with ${madeUp}, which this page made up. ${advice}`
      : `this page had to make up ${madeUp}, which may not suit it. ${advice}`;
  return `The model loaded, but ${cause}\nThe run stopped: ${failure}`;
}

function guessesIn(wishes: Wishes): string {
  const pairs = [...wishes].flatMap(([name, wish]) =>
    'stored' in wish && wish.isGuess ? `${labelOf(wish.stored)} is ${name}` : [],
  );
  return pairs.length > 0 ? `A guess: ${formatFew(pairs)}. The menus change it.` : '';
}

/** `times` may be a word that stands for them. */
export function showTimes(part: Element, inspection: Inspection, times: Times | string): void {
  const { opCount, steps, failure } = inspection;
  const unfused = typeof times === 'string' ? undefined : times.unfused;
  showFigures(part, {
    'Ops to steps': `${formatCount(opCount)} → ${failure ? '?' : formatCount(steps.length)}`,
    ...(unfused && {
      'Values never stored': formatCompact(unfused.values),
      'Run, storing every value': formatTime(unfused.ms),
    }),
    [unfused ? 'Run with fusion' : 'Run']: typeof times === 'string' ? times : formatTime(times.ms),
  });
}

export function showNothing(part: Element): void {
  for (const diagram of part.querySelectorAll('.diagram')) {
    diagram.replaceChildren(el('p', {}, 'No model is loaded.'));
  }
  for (const each of part.querySelectorAll('tbody, .tensors ul, .unused, .figures, .explanation')) {
    each.replaceChildren();
  }
  find(part, '.inputs [type=submit]').hidden = true;
}

export function showInspection(part: Element, inspection: Inspection, hasGpu: boolean): void {
  drawDiagram(find(part, '.before'), inspection.before);
  drawDiagram(find(part, '.after'), inspection.after);
  showSteps(find(part, 'tbody'), inspection.steps, hasGpu);
  showOutputs(find(part, '.outputs ul'), inspection);
  showTimes(part, inspection, inspection.failure ? '–' : 'timing…');
  const { notes, failure } = inspection;
  const guesses = guessesIn(inspection.wishes);
  find(part, '.unused').textContent = [guesses, ...notes].join(' ').trim();
  if (failure) showProblem(part, problemWith(inspection));
}
