// The figures, the error line and the notices that each part has.
import { button, el, find, passFocus } from './dom.js';
import { messageOf } from './format.js';

/** A shorter wait is over before a notice of it could be read. */
const NOTICEABLE_MS = 700;

const firstControlOf = (part: Element) =>
  part.querySelector<HTMLElement>('.toolbar :is(input:checked, button):enabled');

/** Shows `error` in the part's alert, with a button if there is a `retry`. Without one, clears it. */
export function showProblem(part: Element, error?: unknown, retry?: () => void): void {
  const alert = find(part, '.problem');
  const text = error === undefined ? '' : messageOf(error);
  // A screen reader would announce the same text again.
  if (alert.textContent === text && !retry) return;
  passFocus(alert, firstControlOf(part));
  alert.textContent = text;
  if (retry) alert.append(button('Try again', retry));
}

/** Says what the part has made of the visitor's files, where that is no error. */
export function showNotice(part: Element, text: string): void {
  const notice = find(part, '.notice');
  if (notice.textContent !== text) notice.textContent = text;
}

/** If `job` is slow, says what the part is `doing`, with a button if there is a way to `cancel`. */
export function showWait<T>(part: Element, doing: string, job: Promise<T>, cancel?: () => void) {
  const notice = el('p', { class: 'waiting', role: 'status' }, `${doing}…`);
  if (cancel) notice.append(button('Cancel', cancel));
  const timer = setTimeout(() => part.querySelector('.wait')?.append(notice), NOTICEABLE_MS);
  return job.finally(() => {
    clearTimeout(timer);
    passFocus(notice, firstControlOf(part));
    notice.remove();
  });
}

/** Shows how much of the job that the part is waiting for is done, from 0 to 1. */
export function showProgress(part: Element, share: number): void {
  const notice = part.querySelector('.waiting');
  const bar = notice?.querySelector('progress') ?? el('progress', { 'aria-label': 'Progress' });
  bar.value = share;
  if (!bar.isConnected) notice?.append(bar);
}

/** Shows values by their labels in the part's list of figures. */
export function showFigures(part: Element, figures: Record<string, string>): void {
  find(part, '.figures').replaceChildren(
    ...Object.entries(figures).map(([label, value]) =>
      el('div', {}, el('dt', {}, label), el('dd', { 'data-figure': label }, value)),
    ),
  );
}
