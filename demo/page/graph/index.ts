// Part 4: the graph.
import { choice, deviceOptions, optionsOf } from '../shared/choice.js';
import { showSnippet } from '../shared/code.js';
import { find } from '../shared/dom.js';
import { acceptFiles, copyOf } from '../shared/files.js';
import { type Attempt, keptInStep } from '../shared/in-step.js';
import { notesOn, thisMachine } from '../shared/machine.js';
import { workerOf } from '../shared/page-side.js';
import { showNotice, showProblem } from '../shared/report.js';
import { blaming } from '../shared/setback.js';
import type { Wishes } from './feeds.js';
import { createIntake } from './intake.js';
import { isMissingWeights } from './missing-weights.js';
import { type Model, SAMPLES } from './models.js';
import { showInputs } from './tensors.js';
import { showInspection, showTimes } from './view.js';
import type { GraphApi, Inspection, Placement } from './worker.js';

/** What the visitor has asked of the inputs since they were last shown. */
type Changes = { wishes?: Wishes; offered?: File[] };
type Settings = { model: Model; device: Placement; changes: Changes };

export async function start(part: HTMLElement): Promise<void> {
  const { webgpu } = await thisMachine();
  const worker = workerOf<GraphApi>('graph');
  const samples = SAMPLES.map((value) => ({ value, label: value.label }));
  const devices = [...optionsOf<Placement>('auto'), ...deviceOptions(webgpu.isOn)];
  const model = choice('Model', samples, () => ask({}));
  const device = choice('Run on', devices, () => ask(changes));
  let changes: Changes = {};
  let shown: Inspection | undefined;
  /** The visitor's model that the controls offer. */
  let own: Model | undefined;
  const intake = createIntake((notice) => showNotice(part, notice));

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

  /** For the controls. A visitor who uses one has moved on from any files that wait. */
  function ask(wanted: Changes): void {
    intake.forget();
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
    model.offer({ value: own, label: 'Your file' });
  }

  async function show(settings: Settings, { signal, wait }: Attempt): Promise<void> {
    const inspecting = inspect(settings, signal);
    inspecting
      .then(() => false, isMissingWeights)
      .then((lacksWeights) => intake.settle(settings.model, lacksWeights));
    const inspection = await wait(`Running ${settings.model.label}`, inspecting);
    shown = inspection;
    settings.model.wishes = inspection.wishes;
    changes = settings.changes = {};
    offer(settings.model);
    showInspection(part, inspection, webgpu.isOn);
    drawInputs();
    find(part, '.explanation').textContent = settings.model.about;
    if (inspection.failure) return;
    const times = await worker.until(signal, () => worker.call('time')).catch(() => 'not timed');
    showTimes(part, inspection, times);
  }

  function take(dropped: File[]): void {
    const taken = intake.take(dropped);
    if (taken === undefined) {
      showProblem(part);
      return;
    }
    model.value = taken.model ?? model.value;
    changes = { offered: taken.offered };
    change();
  }

  find(part, '.toolbar').prepend(model.element, device.element);
  find(part, '.caution').textContent = notesOn(webgpu);
  showSnippet(find(part, '.listing'), 'graph');
  change();
  acceptFiles(part, take);
}
