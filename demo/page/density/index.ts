// Part 2: scatter at scale.
import { showSnippet } from '../shared/code.js';
import { find, onWidthChange } from '../shared/dom.js';
import { acceptFiles, isArrays, notOpened } from '../shared/files.js';
import { formatCount, formatTime, plural } from '../shared/format.js';
import { type Attempt, keptInStep } from '../shared/in-step.js';
import { notesOn, thisMachine } from '../shared/machine.js';
import { workerOf } from '../shared/page-side.js';
import { showFigures, showNotice } from '../shared/report.js';
import { blaming } from '../shared/setback.js';
import { createControls, type Settings } from './controls.js';
import { listenForGestures } from './gestures.js';
import { remarksIn, showLegend } from './legend.js';
import { describe, fetchPoints, type Source } from './sources.js';
import { Viewport } from './viewport.js';
import type { DensityApi } from './worker.js';

/** Axes whose spans differ by more than this are taken to be in different units. */
const MOST_ASPECT = 50;

const ONE_FILE = 'The map shows one file at a time; np.savez puts several arrays in one.';

type Loaded = Awaited<ReturnType<DensityApi['load']>> & { source: Source; asked: number };

export async function start(part: HTMLElement): Promise<void> {
  const { threads, webgpu } = await thisMachine();
  const canvas = find<HTMLCanvasElement>(part, 'canvas');
  const viewport = new Viewport(canvas);
  /** What the worker holds. */
  let loaded: Loaded | undefined;
  /** What the viewport was last set up for. */
  let framed: { points: Loaded; isStretched: boolean } | undefined;
  let inView = 0;
  /** A word on the files of the last drop that were not opened. */
  let passedOver = '';

  const worker = workerOf<DensityApi>('density', () => {
    loaded = undefined;
  });
  const controls = createControls(find(part, '.toolbar'), webgpu.isOn, () => {
    passedOver = '';
    change();
  });
  const { change, redraw } = keptInStep(part, { ...controls, show });
  const showRemarks = remarksIn(find(part, '.remarks'), find(part, '.zoom [value="0"]'), () => {
    if (framed) viewport.takeIn(framed.points.bounds);
    moved();
  });

  async function load({ source, count }: Settings, signal: AbortSignal): Promise<Loaded> {
    const points = await fetchPoints(source, count, signal);
    const facts = await worker
      .until(signal, () => worker.call('load', points))
      .catch(blaming(describe(source).label));
    return { ...facts, source, asked: count };
  }

  /** Chooses the settings that depend on the points, which cannot be known before they are read. */
  function settle(settings: Settings, { source, units: [x, y], hasValues }: Loaded): void {
    if (source !== framed?.points.source)
      settings.isStretched = Math.max(x / y, y / x) > MOST_ASPECT;
    if (!hasValues) settings.statistic = 'count';
    controls.write(settings);
  }

  async function show(settings: Settings, { signal, wait }: Attempt): Promise<void> {
    const { source, count } = settings;
    if (loaded?.source !== source || loaded.asked !== count) {
      loaded = await wait(`Loading ${describe(source).label}`, load(settings, signal));
      inView = loaded.count;
      // A first frame is slow while memory grows, so a second follows for the figures.
      redraw();
    }
    signal.throwIfAborted();
    const points = loaded;
    settle(settings, points);
    const { isStretched } = settings;
    if (source !== framed?.points.source || isStretched !== framed.isStretched) {
      viewport.setHome(points.home, isStretched ? undefined : points.units);
    }
    framed = { points, isStretched };
    await drawFrame(points, settings);
  }

  async function drawFrame(points: Loaded, { statistic, device }: Settings): Promise<void> {
    const begun = performance.now();
    const { range, scales } = viewport;
    const bins = viewport.binsFor(inView);
    const frame = await worker.call('frame', { bins, range, statistic, device });
    viewport.setPicture(frame.image, range);
    inView = frame.inView;
    if (viewport.binsFor(inView)[0] !== bins[0]) redraw();

    const { value, about } = describe(points.source);
    const title = statistic === 'count' ? 'points' : `${statistic} of ${points.valueName ?? value}`;
    const gpu = webgpu.isSoftware ? 'software WebGPU' : 'WebGPU';
    controls.suit(points.source, points.hasValues);
    showLegend(find(part, '.legend'), title, frame.scale);
    showRemarks({
      outside: points.count - inView,
      stretch: scales[1] / points.units[1] / (scales[0] / points.units[0]),
      isInexact: frame.isInexact,
    });
    find(part, '.explanation').textContent = about;
    tellOfFiles();
    showFigures(part, {
      Points: formatCount(points.count),
      Binning: formatTime(frame.binningMs),
      'Whole frame': formatTime(performance.now() - begun),
      'Ran on': device === 'wasm' ? `wasm, ${plural(points.threads, 'thread')}` : gpu,
    });
  }

  function tellOfFiles(): void {
    showNotice(part, [passedOver, ...(framed?.points.remarks ?? [])].join(' ').trim());
  }

  function moved(): void {
    viewport.paint();
    // With nothing on show, a failed load waits to be tried again.
    if (framed) redraw();
  }

  find(part, '.caution').textContent = notesOn(threads, webgpu);
  showSnippet(find(part, '.listing'), 'density');
  listenForGestures(canvas, viewport, moved);
  onWidthChange(canvas, moved);
  redraw();
  acceptFiles(part, (files) => {
    const file = files.find(isArrays) ?? files[0];
    passedOver = notOpened(
      files.filter((other) => other !== file),
      ONE_FILE,
    );
    tellOfFiles();
    controls.write({ source: file });
    change();
  });
}
