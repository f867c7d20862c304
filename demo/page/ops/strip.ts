// A tensor drawn in the order of its storage: one line of cells, grouped into rows.
import { el } from '../shared/dom.js';
import { formatShape } from '../shared/format.js';
import { type Operand, sizeOf } from './lessons.js';

/** `[1, 0]` for the third cell of a tensor with two columns. */
export function nameOfCell({ name, shape }: Operand, at: number): string {
  const place = shape.map((size, axis) => Math.floor(at / sizeOf(shape.slice(axis + 1))) % size);
  return shape.length === 0 ? name : name + formatShape(place);
}

/** The style sheet makes room for so many letters. */
export function makeRoom(cell: HTMLElement, text: string): void {
  cell.style.setProperty('--letters', String(Math.max(text.length, 1)));
}

/** A field for each element of `operand`, which it keeps up to date. An empty one holds NaN. */
export function fieldsOf(operand: Operand, kind: 'cell' | 'index'): HTMLInputElement[] {
  return operand.values.map((value, at) => {
    const field = el('input', {
      type: 'number',
      step: 'any',
      class: kind,
      value: Number.isNaN(value) ? '' : value,
      'aria-label': nameOfCell(operand, at),
    });
    makeRoom(field, field.value);
    field.addEventListener('input', () => {
      if (!field.validity.badInput) makeRoom(field, field.value);
      operand.values[at] = field.valueAsNumber;
    });
    field.addEventListener('focus', () => field.select());
    return field;
  });
}

function chunks<T>(items: T[], count: number): T[][] {
  const length = items.length / count;
  return Array.from({ length: count }, (_, at) => items.slice(at * length, (at + 1) * length));
}

/** Each row is tagged with its share of `indices` if there are any, or else with its number. */
export function strip(
  operand: Operand,
  cells: HTMLElement[],
  indices?: HTMLElement[],
): HTMLElement {
  const { name, shape } = operand;
  const count = indices || shape.length > 1 ? shape[0] : 1;
  const tags = indices && chunks(indices, count);
  const rows = chunks(cells, count).map((row, at) =>
    el(
      'div',
      { class: 'row' },
      tags
        ? el('div', { class: 'tag' }, at === 0 && el('span', {}, 'indices'), ...tags[at])
        : el('div', { class: 'tag' }, shape.length > 1 && `row ${at}`),
      el('div', { class: 'cells' }, ...row),
    ),
  );
  const title = el('div', { class: 'title' }, el('b', {}, name), ` ${formatShape(shape)}`);
  const label = tags && el('div', { class: 'label', 'aria-hidden': 'true' }, 'indices');
  return el('div', { class: 'strip' }, title, label, el('div', { class: 'rows' }, ...rows));
}
