// Part 2: scatter at scale.
import type { Device } from 'strew';
import { choice, optionsOf } from '../shared/choice.js';
import { coalesced } from '../shared/coalesced.js';
import { showSnippet } from '../shared/code.js';
import { el, find, onWidthChange } from '../shared/dom.js';
import { acceptFiles } from '../shared/files.js';
import { formatCompact, formatCount, formatTime, messageOf, plural } from '../shared/format.js';
import { notesOn, thisMachine } from '../shared/machine.js';
import { startWorker } from '../shared/page-side.js';
import { showFigures, showProblem } from '../shared/report.js';
import { listenForGestures } from './gestures.js';
import { PALETTE } from './palette.js';
import type { Picture } from './shade.js';
import { Viewport } from './viewport.js';
import type { DensityApi, SourceName, Statistic } from './worker.js';

const SOURCES: Record<SourceName, { label: string; value: string; about: string }> = {
  airRoutes: {
    label: 'Air routes',
    value: 'route length, km',
    about: 'Generated points along the real US air routes of 2008, as dense as their traffic.',
  },
  postalCodes: {
    label: 'Postal codes',
    value: 'distance, km',
    about:
      'Real points: US postal codes, from GeoNames. The value is the distance to an airline airport.',
  },
  attractor: {
    label: 'Attractor',
    value: 'step length',
    about: 'Generated points: the orbit of a Clifford attractor. Zoom in on its folds.',
  },
};
const COUNTS = [1e6, 4e6, 1e7];

type Source = SourceName | 'file';
type Loaded = Awaited<ReturnType<DensityApi['load']>> & { source: Source; asked: number };

function showLegend(legend: Element, title: string, { range, isLogarithmic }: Picture): void {
  if (range === undefined) {
    legend.replaceChildren('No points in view');
    return;
  }
  const ramp = el('i');
  ramp.style.background = `linear-gradient(to right, ${PALETTE})`;
  const [low, high] = range.map((end) => el('span', {}, formatCompact(end)));
  legend.replaceChildren(el('p', {}, title, isLogarithmic && ' (log)'), low, ramp, high);
}

export async function start(part: HTMLElement): Promise<void> {
  const { threads, webgpu } = await thisMachine();
  const worker = startWorker<DensityApi>('density');
  const canvas = find<HTMLCanvasElement>(part, 'canvas');
  const viewport = new Viewport(canvas);
  let file: File | undefined;
  let dropped: File | undefined;
  let loaded: Loaded | undefined;

  const refresh = coalesced(async () => {
    try {
      if (dropped) await loadDropped(dropped);
      await loadPoints();
      if (loaded) await drawFrame(loaded);
    } catch (error) {
      showProblem(part, error);
    }
  }, part);
  const change = (): void => {
    showProblem(part);
    refresh();
  };
  const source = choice<Source>(
    'Points',
    Object.entries(SOURCES).map(([value, { label }]) => ({ value: value as Source, label })),
    change,
  );
  const counts = COUNTS.map((value) => ({ value, label: formatCompact(value) }));
  const count = choice('How many', counts, change);
  const statistic = choice('Each bin', optionsOf<Statistic>('count', 'sum', 'mean', 'max'), change);
  const device = choice<Device>(
    'Run on',
    [
      { value: 'wasm', label: 'wasm' },
      { value: 'webgpu', label: 'WebGPU', disabled: !webgpu.isOn },
    ],
    change,
  );

  /** A file that cannot be read leaves the map as it was. */
  async function loadDropped(candidate: File): Promise<void> {
    dropped = undefined;
    const points = await worker.call('load', candidate, 0).catch((error: unknown) => {
      showProblem(part, `${candidate.name}: ${messageOf(error)}`);
    });
    if (points === undefined) return;
    file = candidate;
    source.offer({ value: 'file', label: 'Your file' });
    source.value = 'file';
    adopt({ ...points, source: 'file', asked: count.value }, true);
  }

  async function loadPoints(): Promise<void> {
    const [name, asked] = [source.value, count.value];
    if (loaded?.source === name && loaded.asked === asked) return;
    const points = await worker.call('load', name === 'file' ? (file as File) : name, asked);
    adopt({ ...points, source: name, asked }, loaded?.source !== name);
  }

  function adopt(points: Loaded, isNew: boolean): void {
    loaded = points;
    if (isNew) viewport.goHome(points.extent);
    // A first frame is slow while memory grows, so a second follows for the figures.
    refresh();
    count.element.disabled = points.source === 'file' || points.source === 'postalCodes';
    const leftOut =
      points.dropped > 0 ? `, without ${plural(points.dropped, 'non-finite row')}` : '';
    find(part, '.explanation').textContent =
      points.source === 'file'
        ? `${file?.name}${leftOut}. It stays in your browser.`
        : SOURCES[points.source].about;
  }

  async function drawFrame(points: Loaded): Promise<void> {
    const begun = performance.now();
    const shot = { view: viewport.view, binSize: viewport.binSizeFor(points.count) };
    const request = { ...viewport.gridFor(shot), statistic: statistic.value, device: device.value };
    const frame = await worker.call('frame', request);
    viewport.setPicture(frame.image, shot);

    const value = points.source === 'file' ? 'value' : SOURCES[points.source].value;
    const title = request.statistic === 'count' ? 'points' : `${request.statistic} of ${value}`;
    showLegend(find(part, '.legend'), title, frame);
    const gpu = webgpu.isSoftware ? 'software WebGPU' : 'WebGPU';
    showFigures(part, {
      Points: formatCount(points.count),
      Binning: formatTime(frame.binningMs),
      'Whole frame': formatTime(performance.now() - begun),
      'Ran on': request.device === 'wasm' ? `wasm, ${plural(points.threads, 'thread')}` : gpu,
    });
  }

  const moved = (): void => {
    viewport.paint();
    refresh();
  };
  find(part, '.toolbar').prepend(
    ...[source, count, statistic, device].map(({ element }) => element),
  );
  find(part, '.caution').textContent = notesOn(threads, webgpu);
  showSnippet(find(part, '.listing'), 'density');
  acceptFiles(part, (candidate) => {
    dropped = candidate;
    change();
  });
  listenForGestures(canvas, viewport, moved);
  onWidthChange(canvas, moved);
}
