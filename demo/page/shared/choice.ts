// A segmented control. It is made of radio buttons, so the keyboard works as users expect.
import type { Device } from 'strew';
import { el, find } from './dom.js';
import type { Feature } from './machine.js';

export interface Option<Value> {
  value: Value;
  label: string;
  disabled?: boolean;
}

export interface Choice<Value> {
  readonly element: HTMLFieldSetElement;
  /** Setting it tells no listener. */
  value: Value;
  /** Adds an option, or changes the one that has the same value. */
  offer(option: Option<Value>): void;
  withdraw(value: Value): void;
}

let groups = 0;

export const optionsOf = <Value extends string>(...values: Value[]): Option<Value>[] =>
  values.map((value) => ({ value, label: value }));

/** The first option starts out chosen. */
export function choice<Value>(
  legend: string,
  options: readonly Option<Value>[],
  onChange: (value: Value) => void,
): Choice<Value> {
  const name = `choice-${++groups}`;
  const row = el('div', { class: 'segments' });
  const radios = new Map<Value, HTMLInputElement>();
  let chosen = options[0].value;

  function addRadio(value: Value): HTMLInputElement {
    const radio = el('input', { type: 'radio', name });
    radio.checked = value === chosen;
    radio.addEventListener('change', () => {
      chosen = value;
      onChange(value);
    });
    radios.set(value, radio);
    row.append(el('label', {}, radio, el('span')));
    return radio;
  }

  const control: Choice<Value> = {
    element: el('fieldset', { class: 'choice' }, el('legend', {}, legend), row),
    get value() {
      return chosen;
    },
    set value(value) {
      chosen = value;
      for (const [each, radio] of radios) radio.checked = each === value;
    },
    offer({ value, label, disabled = false }) {
      const radio = radios.get(value) ?? addRadio(value);
      radio.disabled = disabled;
      radio.nextElementSibling?.replaceChildren(label);
    },
    withdraw(value) {
      radios.get(value)?.parentElement?.remove();
      radios.delete(value);
    },
  };
  for (const option of options) control.offer(option);
  return control;
}

/** The choice of device, after any `others`. If WebGPU cannot be chosen, it says why. */
export function deviceChoice<Other>(
  others: Option<Other>[],
  webgpu: Feature,
  onChange: () => void,
): Choice<Other | Device> {
  const options: Option<Other | Device>[] = [
    ...others,
    { value: 'wasm', label: 'wasm' },
    { value: 'webgpu', label: 'WebGPU', disabled: !webgpu.isOn },
  ];
  const control = choice('Run on', options, onChange);
  if (!webgpu.isOn) find(control.element, 'legend').append(el('small', {}, ` · ${webgpu.note}`));
  return control;
}
