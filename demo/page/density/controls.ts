// The map's controls.
import type { Device } from 'strew';
import { choice, deviceChoice, optionsOf } from '../shared/choice.js';
import { find } from '../shared/dom.js';
import { formatCompact } from '../shared/format.js';
import type { Feature } from '../shared/machine.js';
import type { FileFacts } from './clouds.js';
import { createColumnPicker } from './column-picker.js';
import type { Reading } from './files/table.js';
import { describe, isGenerated, SOURCES, type Source } from './sources.js';
import type { Statistic } from './worker.js';

const COUNTS = [1e6, 4e6, 1e7];
const OF_VALUES = optionsOf<Statistic>('sum', 'mean', 'max');

export type Settings = {
  source: Source;
  count: number;
  /** How the visitor wants their file read. Until they say, the map guesses. */
  reading: Reading | null;
  /** Whether a file's x and y are longitude and latitude. */
  isDegrees: boolean;
  isStretched: boolean;
  statistic: Statistic;
  device: Device;
};

export function createControls(part: Element, webgpu: Feature, onChange: () => void) {
  const sources = Object.entries(SOURCES).map(([name, { label }]) => ({
    value: name as Source,
    label,
  }));
  const counts = COUNTS.map((value) => ({ value, label: formatCompact(value) }));
  const axes = [
    { value: false, label: 'To scale' },
    { value: true, label: 'Stretched' },
  ];
  const source = choice('Points', sources, onChange);
  const count = choice('How many', counts, onChange);
  const isStretched = choice('Axes', axes, onChange);
  const statistic = choice('Each bin', [...optionsOf<Statistic>('count'), ...OF_VALUES], onChange);
  const device = deviceChoice<Device>([], webgpu, onChange);
  const picker = createColumnPicker(find(part, '.columns'), onChange);
  let file: File | undefined;

  isStretched.element.hidden = true;
  find(part, '.toolbar').prepend(
    ...[source, count, isStretched, statistic, device].map(({ element }) => element),
  );
  return {
    read: (): Settings => ({
      source: source.value,
      count: count.value,
      ...picker.read(),
      isStretched: isStretched.value,
      statistic: statistic.value,
      device: device.value,
    }),

    write(settings: Partial<Settings>): void {
      picker.write(settings);
      source.value = settings.source ?? source.value;
      count.value = settings.count ?? count.value;
      isStretched.value = settings.isStretched ?? isStretched.value;
      statistic.value = settings.statistic ?? statistic.value;
      device.value = settings.device ?? device.value;
    },

    /** Offers only what applies to the points that are on show. */
    suit(shown: Source, hasValues: boolean, facts: FileFacts | undefined): void {
      picker.show(describe(shown).label, facts);
      count.element.hidden = !isGenerated(shown);
      isStretched.element.hidden = !(shown instanceof File);
      for (const option of OF_VALUES) statistic.offer({ ...option, disabled: !hasValues });
      if (!(shown instanceof File) || shown === file) return;
      if (file) source.withdraw(file);
      file = shown;
      source.offer({ value: file, label: 'Your file' });
    },
  };
}
