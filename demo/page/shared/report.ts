// The figures and the error line that each part has.
import { el, find } from './dom.js';
import { messageOf } from './format.js';

/** Shows `error` in the part's alert; without one, clears it. */
export function showProblem(part: Element, error?: unknown): void {
  const alert = find(part, '.problem');
  const text = error === undefined ? '' : messageOf(error);
  // A screen reader would announce the same text again.
  if (alert.textContent !== text) alert.textContent = text;
}

/** Shows values by their labels in the part's list of figures. */
export function showFigures(part: Element, figures: Record<string, string>): void {
  find(part, '.figures').replaceChildren(
    ...Object.entries(figures).map(([label, value]) =>
      el('div', {}, el('dt', {}, label), el('dd', { 'data-figure': label }, value)),
    ),
  );
}
