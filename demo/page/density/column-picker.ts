// Shows how the map read a file, and lets the visitor have it read another way.
import { el } from '../shared/dom.js';
import type { FileFacts } from './clouds.js';
import type { DecimalMark, Reading } from './files/table.js';

interface Picked {
  reading: Reading | null;
  isDegrees: boolean;
}

function menu(label: string, ...options: [text: string, value: string][]) {
  const select = el('select', { 'aria-label': label });
  select.append(...options.map(([text, value]) => new Option(text, value)));
  return { select, element: el('label', {}, label, select) };
}

export function createColumnPicker(frame: HTMLElement, onChange: () => void) {
  const [x, y, value] = ['x', 'y', 'Value'].map((label) => menu(label));
  const units = menu('x and y are', ['Plain numbers', 'plain'], ['Degrees', 'degrees']);
  const mark = menu('Decimal mark', ['Point: 1,234.5', '.'], ['Comma: 1.234,5', ',']);
  const legend = el('legend');
  const picked: Picked = { reading: null, isDegrees: false };
  let shown: FileFacts | undefined;

  function fillMenus(): void {
    const reading = picked.reading ?? shown?.reading;
    x.select.value = `${reading?.x}`;
    y.select.value = `${reading?.y}`;
    value.select.value = `${reading?.value ?? ''}`;
    mark.select.value = reading?.decimalMark ?? '.';
    units.select.value = picked.isDegrees ? 'degrees' : 'plain';
  }

  function readMenus(before: Reading): Reading {
    const [across, up] = [x, y].map(({ select }) => Number(select.value));
    // Giving one axis the other's column swaps the two.
    const isSwap = across === up;
    return {
      x: isSwap ? before.y : across,
      y: isSwap ? before.x : up,
      value: value.select.value === '' ? undefined : Number(value.select.value),
      decimalMark: before.decimalMark && (mark.select.value as DecimalMark),
    };
  }

  frame.append(legend, el('div', {}, ...[x, y, value, units, mark].map(({ element }) => element)));
  frame.addEventListener('change', ({ target }) => {
    if (target === units.select) picked.isDegrees = units.select.value === 'degrees';
    else if (shown) picked.reading = readMenus(picked.reading ?? shown.reading);
    fillMenus();
    onChange();
  });
  return {
    read: (): Picked => ({ ...picked }),

    write({ reading = picked.reading, isDegrees = picked.isDegrees }: Partial<Picked>): void {
      // Every frame writes, and filling a menu that is open would take the visitor's place in it.
      if (reading === picked.reading && isDegrees === picked.isDegrees) return;
      Object.assign(picked, { reading, isDegrees });
      fillMenus();
    },

    /** Without `facts`, the points are not from a file. */
    show(name: string, facts: FileFacts | undefined): void {
      frame.hidden = facts === undefined;
      if (facts === undefined || facts === shown) return;
      shown = facts;
      const options = () => facts.columns.map(({ at, name }) => new Option(name, `${at}`));
      x.select.replaceChildren(...options());
      y.select.replaceChildren(...options());
      value.select.replaceChildren(new Option('None', ''), ...options());
      units.element.hidden = facts.degrees === undefined;
      mark.element.hidden = facts.reading.decimalMark === undefined;
      const how = picked.reading
        ? 'is read as you chose.'
        : 'is read by guesswork. Change any choice that is wrong.';
      legend.replaceChildren(el('b', {}, name), ` ${how}`);
      fillMenus();
    },
  };
}
