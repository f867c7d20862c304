// The lists of a model's inputs, which the visitor can change, and of its outputs.
import { el, find } from '../shared/dom.js';
import { formatShape, formatValues } from '../shared/format.js';
import { type Input, isSameArray, labelOf, type Stored, type Wishes } from './feeds.js';
import type { Inspection } from './worker.js';

const row = (name: string, type: (Node | string)[], remark: string, action?: Node) =>
  el(
    'li',
    {},
    el(
      'div',
      {},
      el('code', {}, el('b', {}, name), ' ', el('span', {}, ...type)),
      el('small', {}, remark),
    ),
    action,
  );

/** A field for each size that is the visitor's to set, and the number of each other one. */
function sizesOf({ name, declared, shape, isMadeUp }: Input): (HTMLInputElement | number)[] {
  return shape.map((value, axis) => {
    if (!isMadeUp || declared[axis] !== null) return value;
    const label = `Size ${axis} of ${name}`;
    return el('input', {
      type: 'number',
      min: 0,
      max: 1e9,
      required: '',
      value,
      'aria-label': label,
    });
  });
}

/** The wishes with `stored` as the input `name`. An input that had it gets what `name` had. */
function withArray(wishes: Wishes, name: string, stored: Stored): Wishes {
  const changed = new Map(wishes);
  const old = wishes.get(name);
  for (const [other, wish] of wishes) {
    if (!('stored' in wish) || !isSameArray(wish.stored, stored)) continue;
    if (old && 'stored' in old) changed.set(other, { stored: old.stored, isGuess: false });
    else changed.delete(other);
  }
  return changed.set(name, { stored, isGuess: false });
}

/** Chooses which of the visitor's `arrays` the input `name` takes, if any. */
function menuFor(name: string, wishes: Wishes, arrays: Stored[], ask: (wishes: Wishes) => void) {
  const wish = wishes.get(name);
  const menu = el('select', { 'aria-label': `Values of ${name}` });
  menu.append(...['Made up', ...arrays.map(labelOf)].map((label) => new Option(label)));
  if (wish && 'stored' in wish) {
    menu.selectedIndex = 1 + arrays.findIndex((array) => isSameArray(array, wish.stored));
  }
  menu.addEventListener('change', () => {
    const stored = arrays[menu.selectedIndex - 1];
    const others = [...wishes].filter(([other]) => other !== name);
    ask(stored ? withArray(wishes, name, stored) : new Map(others));
  });
  return menu;
}

/** Runs `redraw`, and gives the focus to the control that is then in the same place, or near it. */
function keepingFocus(form: HTMLFormElement, redraw: () => void): void {
  const controls = (): HTMLElement[][] =>
    [...form.querySelectorAll('li')].map((item) => [
      ...item.querySelectorAll<HTMLElement>('input, select, button'),
    ]);
  const focused = document.activeElement as HTMLElement;
  const hadFocus = form.contains(focused);
  const before = controls();
  const at = before.findIndex((row) => row.includes(focused));
  redraw();
  if (!hadFocus || (focused.isConnected && !focused.hidden)) return;
  const row = controls()[at] ?? [];
  const heir = row[before[at]?.indexOf(focused)] ?? row[0] ?? find(form, 'h3');
  heir.focus({ preventScroll: true });
}

/** `ask` gets the wishes as the visitor has changed them. */
export function showInputs(
  form: HTMLFormElement,
  inspection: Inspection,
  arrays: Stored[],
  ask: (wishes: Wishes) => void,
) {
  const { inputs, wishes } = inspection;
  const sizes = inputs.map(sizesOf);
  const rows = inputs.map(({ name, dtype, origin }, at) => {
    const parts = sizes[at].flatMap((size) => [', ', typeof size === 'number' ? `${size}` : size]);
    const type = [`${dtype} [`, ...parts.slice(1), ']'];
    return row(
      name,
      type,
      origin,
      arrays.length > 0 ? menuFor(name, wishes, arrays, ask) : undefined,
    );
  });
  keepingFocus(form, () => {
    find(form, 'ul').replaceChildren(...rows);
    find(form, '[type=submit]').hidden = form.querySelector('input') === null;
  });
  form.onsubmit = (event) => {
    event.preventDefault();
    const changed = new Map(wishes);
    for (const [at, { name, isMadeUp }] of inputs.entries()) {
      const shape = sizes[at].map((size) => (typeof size === 'number' ? size : size.valueAsNumber));
      if (isMadeUp) changed.set(name, { shape });
    }
    ask(changed);
  };
}

export function showOutputs(list: Element, { inputs, outputs }: Inspection): void {
  const isMadeUp = inputs.some((input) => input.isMadeUp);
  const rows = outputs.map(({ name, dtype, shape, size, first, hasNaN }) => {
    const values = first.map((value) => (typeof value === 'bigint' ? value : formatValues(value)));
    const more = size > first.length ? ['…'] : [];
    const cause = hasNaN && isMadeUp ? ' (NaN may come of the made-up inputs)' : '';
    return row(name, [`${dtype} ${formatShape(shape)}`], [...values, ...more].join(', ') + cause);
  });
  list.replaceChildren(...(rows.length > 0 ? rows : [el('li', {}, el('small', {}, 'None'))]));
}
