// Part 4: the graph.
import { choice, deviceChoice, optionsOf } from '../shared/choice.js';
import { showSnippet } from '../shared/code.js';
import { find } from '../shared/dom.js';
import { acceptFiles, copyOf } from '../shared/files.js';
import { type Attempt, keptInStep } from '../shared/in-step.js';
import { notesOn, thisMachine } from '../shared/machine.js';
import { workerOf } from '../shared/page-side.js';
import { showNotice, showProblem } from '../shared/report.js';
import { blaming, Setback } from '../shared/setback.js';
import { isSameArray, type Wishes } from './feeds.js';
import { createIntake } from './intake.js';
import { wantsWeights } from './missing-weights.js';
import { type Model, SAMPLES } from './models.js';
import { showInputs } from './tensors.js';
import { showInspection, showNothing, showTimes } from './view.js';
import type { GraphApi, Inspection, Placement } from './worker.js';

/** What the visitor has asked of the inputs since they were last shown. */
type Changes = { wishes?: Wishes; offered?: File[] };
type Settings = { model: Model; device: Placement; changes: Changes };

export async function start(part: HTMLElement): Promise<void> {
  const { webgpu } = await thisMachine();
  const worker = workerOf<GraphApi>('graph');
  const samples = SAMPLES.map((value) => ({ value, label: value.label }));
  const model = choice('Model', samples, () => ask({}));
  const device = deviceChoice(optionsOf<Placement>('auto'), webgpu, () => ask(changes));
  let changes: Changes = {};
  let shown: { model: Model; inspection: Inspection } | undefined;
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
    if (shown)
      showInputs(find(part, '.inputs'), shown.inspection, shown.model.arrays, (wishes) =>
        ask({ wishes }),
      );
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

  /** A model that does not load is chosen all the same, so nothing of the one before may stay. */
  function showUnloaded(model: Model, error: unknown): void {
    shown = undefined;
    if (!wantsWeights(error)) intake.finish(model);
    offer(model);
    showNothing(part);
    showProblem(part, error);
  }

  async function show(settings: Settings, { signal, wait }: Attempt): Promise<void> {
    const { model } = settings;
    let inspection: Inspection;
    try {
      inspection = await wait(`Running ${model.label}`, inspect(settings, signal));
    } catch (error) {
      if (error instanceof Setback || signal.aborted || model === shown?.model) throw error;
      showUnloaded(model, error);
      return;
    }
    const { arrays, wishes } = inspection;
    const kept = model.arrays.filter((old) => !arrays.some((array) => isSameArray(array, old)));
    Object.assign(model, { wishes, arrays: [...kept, ...arrays] });
    shown = { model, inspection };
    changes = settings.changes = {};
    intake.finish(model);
    offer(model);
    showInspection(part, inspection, webgpu.isOn);
    drawInputs();
    find(part, '.explanation').textContent = model.about;
    if (inspection.failure) return;
    const times = await worker.until(signal, () => worker.call('time')).catch(() => 'not timed');
    showTimes(part, inspection, times);
  }

  function take(dropped: File[]): void {
    const taken = intake.take(dropped, model.value);
    if (taken === undefined) {
      showProblem(part);
      return;
    }
    model.value = taken.model;
    changes = { offered: taken.offered };
    change();
  }

  find(part, '.toolbar').prepend(model.element, device.element);
  find(part, '.caution').textContent = notesOn(webgpu);
  showSnippet(find(part, '.listing'), 'graph');
  change();
  acceptFiles(part, take);
}
