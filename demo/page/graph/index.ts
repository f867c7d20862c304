// Part 4: the graph.
import type { ProgramStep } from 'strew';
import { download } from '../shared/assets.js';
import { choice } from '../shared/choice.js';
import { coalesced } from '../shared/coalesced.js';
import { showSnippet } from '../shared/code.js';
import { el, find } from '../shared/dom.js';
import { acceptFiles } from '../shared/files.js';
import { formatCompact, formatCount, formatTime, messageOf } from '../shared/format.js';
import { notesOn, thisMachine } from '../shared/machine.js';
import { workerOf } from '../shared/page-side.js';
import { showFigures, showProblem } from '../shared/report.js';
import { drawDiagram } from './draw.js';
import type { GraphApi, Inspection, Placement } from './worker.js';

/** By the names that demo/site/models.js gives them. */
const SAMPLES: Record<string, { label: string; about: string }> = {
  'message-passing': {
    label: 'Message passing',
    about: 'A graph network’s layer. Fused, the message on each edge is never stored.',
  },
  'text-classifier': {
    label: 'Classifier',
    about: 'A bag of words. The lookup and the mean become one embeddingBag.',
  },
  recommender: {
    label: 'Recommender',
    about:
      'The rated history becomes one embeddingBag. The offer’s lookup and its score become one pass.',
  },
};
/** Every table of the samples has this many rows. */
const SAMPLE_ROWS = 4096;
const OWN_FILE = 'file';
const MOST_ROWS = 200;

function showSteps(body: Element, steps: ProgramStep[]): void {
  const rows = steps
    .slice(0, MOST_ROWS)
    .map(({ op, inputs, outputs, device, reason }) =>
      el(
        'tr',
        {},
        el(
          'td',
          {},
          el('code', {}, `${outputs.join(', ')} = `, el('b', {}, op), `(${inputs.join(', ')})`),
        ),
        el('td', {}, el('span', { class: 'badge', 'data-device': device }, device)),
        el('td', {}, reason),
      ),
    );
  const rest = `and ${formatCount(steps.length - MOST_ROWS)} more`;
  if (steps.length > MOST_ROWS) rows.push(el('tr', {}, el('td', { colspan: 3 }, rest)));
  body.replaceChildren(...rows);
}

function show(part: HTMLElement, { before, run }: Inspection): void {
  drawDiagram(find(part, '.before'), before);
  drawDiagram(find(part, '.after'), run?.after ?? []);
  showSteps(find(part, 'tbody'), run?.steps ?? []);
  const ops = before.filter(({ inputs }) => inputs.length > 0).length;
  const unfused = run?.unfused;
  showFigures(part, {
    'Ops to steps': `${formatCount(ops)} → ${run ? formatCount(run.steps.length) : '?'}`,
    ...(unfused && { 'Values never stored': formatCompact(unfused.skippedValues) }),
    ...(unfused?.ms !== undefined && { 'Run, storing every value': formatTime(unfused.ms) }),
    ...(run && { [unfused ? 'Run with fusion' : 'Run']: formatTime(run.ms) }),
  });
}

export async function start(part: HTMLElement): Promise<void> {
  const { webgpu } = await thisMachine();
  const worker = workerOf<GraphApi>('graph');
  let file: File | undefined;
  let dropped: File | undefined;

  async function inspectSample(name: string): Promise<Inspection> {
    const bytes = await download(`${name}.onnx`, 'the model', new AbortController().signal);
    const inspection = await worker.call('inspect', bytes, SAMPLE_ROWS, device.value);
    find(part, '.explanation').textContent = SAMPLES[name].about;
    return inspection;
  }

  /** A file that cannot be loaded leaves the diagrams as they were. */
  async function inspectFile(candidate: File): Promise<Inspection> {
    dropped = undefined;
    const inspection = await worker.call('inspect', candidate, 1, device.value).catch((error) => {
      throw new Error(`${candidate.name}: ${messageOf(error)}`);
    });
    if (candidate !== file) {
      file = candidate;
      model.offer({ value: OWN_FILE, label: 'Your file' });
      model.value = OWN_FILE;
    }
    find(part, '.explanation').textContent =
      `${candidate.name}, run on made-up inputs. It stays in your browser.`;
    return inspection;
  }

  const refresh = coalesced(async () => {
    showProblem(part);
    try {
      const own = dropped ?? (model.value === OWN_FILE ? file : undefined);
      const inspection = await (own ? inspectFile(own) : inspectSample(model.value));
      show(part, inspection);
      if (inspection.failure)
        showProblem(part, `It loaded, but did not run. ${inspection.failure}`);
    } catch (error) {
      showProblem(part, error);
    }
  }, part);
  const samples = Object.entries(SAMPLES).map(([value, { label }]) => ({ value, label }));
  const model = choice('Model', samples, refresh);
  const device = choice<Placement>(
    'Run on',
    [
      { value: 'auto', label: 'auto' },
      { value: 'wasm', label: 'wasm' },
      { value: 'webgpu', label: 'WebGPU', disabled: !webgpu.isOn },
    ],
    refresh,
  );

  find(part, '.toolbar').prepend(model.element, device.element);
  find(part, '.caution').textContent = notesOn(webgpu);
  showSnippet(find(part, '.listing'), 'graph');
  acceptFiles(part, ([candidate]) => {
    dropped = candidate;
    refresh();
  });
  refresh();
}
