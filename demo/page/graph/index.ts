// Part 4: the graph.
import { choice, deviceOptions, optionsOf } from '../shared/choice.js';
import { showSnippet } from '../shared/code.js';
import { find } from '../shared/dom.js';
import { acceptFiles, copyOf, isModel } from '../shared/files.js';
import { type Attempt, keptInStep } from '../shared/in-step.js';
import { notesOn, thisMachine } from '../shared/machine.js';
import { workerOf } from '../shared/page-side.js';
import { blaming } from '../shared/setback.js';
import type { Wishes } from './feeds.js';
import { type Model, ownModel, SAMPLES } from './models.js';
import { showInputs } from './tensors.js';
import { showInspection, showTimes } from './view.js';
import type { GraphApi, Inspection, Placement } from './worker.js';

/** What the visitor has asked of the inputs since they were last shown. */
type Changes = { wishes?: Wishes; offered?: File[] };
type Settings = { model: Model; device: Placement; changes: Changes };

const isArrays = ({ name }: File): boolean => /\.np[yz]$/i.test(name);

export async function start(part: HTMLElement): Promise<void> {
  const { webgpu } = await thisMachine();
  const worker = workerOf<GraphApi>('graph');
  const samples = SAMPLES.map((value) => ({ value, label: value.label }));
  const devices = [...optionsOf<Placement>('auto'), ...deviceOptions(webgpu.isOn)];
  const model = choice('Model', samples, () => ask({}));
  const device = choice('Run on', devices, () => change());
  let changes: Changes = {};
  let shown: Inspection | undefined;
  /** The visitor's model that the controls offer. */
  let own: Model | undefined;
  /** The files of a model that has not loaded yet, whose weights may come in a later drop. */
  let unfinished: File[] = [];

  const { change } = keptInStep<Settings>(part, {
    read: () => ({ model: model.value, device: device.value, changes }),
    write(settings) {
      model.value = settings.model;
      device.value = settings.device;
      changes = settings.changes;
      drawInputs();
    },
    show,
  });

  function ask(wanted: Changes): void {
    changes = wanted;
    change();
  }

  function drawInputs(): void {
    if (shown) showInputs(find(part, '.inputs'), shown, (wishes) => ask({ wishes }));
  }

  async function inspect({ model, device, changes }: Settings, signal: AbortSignal) {
    const { rows, wishes } = model;
    const offered = await Promise.all((changes.offered ?? []).map(copyOf));
    const request = { ...(await model.files(signal)), rows, wishes, device, ...changes, offered };
    return worker.until(signal, () => worker.call('inspect', request)).catch(blaming(model.label));
  }

  function offer(loaded: Model): void {
    if (SAMPLES.includes(loaded) || loaded === own) return;
    if (own) model.withdraw(own);
    own = loaded;
    unfinished = [];
    model.offer({ value: own, label: 'Your file' });
  }

  async function show(settings: Settings, { signal, wait }: Attempt): Promise<void> {
    const inspection = await wait(`Running ${settings.model.label}`, inspect(settings, signal));
    shown = inspection;
    settings.model.wishes = inspection.wishes;
    changes = settings.changes = {};
    offer(settings.model);
    showInspection(part, inspection);
    drawInputs();
    find(part, '.explanation').textContent = settings.model.about;
    if (inspection.failure) return;
    const times = await worker.until(signal, () => worker.call('time')).catch(() => 'not timed');
    showTimes(part, inspection, times);
  }

  function take(dropped: File[]): void {
    const isMore = !dropped.some(isModel) && !dropped.every(isArrays);
    const files = isMore ? [...unfinished, ...dropped] : dropped;
    const others = files.filter((file) => !isArrays(file));
    const file = others.find(isModel) ?? others[0];
    if (file) {
      unfinished = isModel(file) ? files : [];
      model.value = ownModel(
        file,
        others.filter((other) => other !== file && !isModel(other)),
      );
    }
    ask({ offered: files.filter(isArrays) });
  }

  find(part, '.toolbar').prepend(model.element, device.element);
  find(part, '.caution').textContent = notesOn(webgpu);
  showSnippet(find(part, '.listing'), 'graph');
  change();
  acceptFiles(part, take);
}
