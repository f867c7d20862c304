// Part 2: scatter at scale.
import { showSnippet } from '../shared/code.js';
import { find, onWidthChange } from '../shared/dom.js';
import { acceptFiles, isArrays, isTable, notOpened } from '../shared/files.js';
import { formatCount, formatTime, plural } from '../shared/format.js';
import { type Attempt, keptInStep } from '../shared/in-step.js';
import { notesOn, thisMachine } from '../shared/machine.js';
import { workerOf } from '../shared/page-side.js';
import { showFigures, showNotice, showProgress } from '../shared/report.js';
import { blaming } from '../shared/setback.js';
import { createControls, type Settings } from './controls.js';
import { listenForGestures } from './gestures.js';
import { remarksIn, showLegend } from './legend.js';
import { describe, fetchPoints, requireReadable } from './sources.js';
import { Viewport } from './viewport.js';
import type { DensityApi } from './worker.js';

/** Axes whose spans differ by more than this are taken to be in different units. */
const MOST_ASPECT = 50;

const ONE_FILE = 'The map shows one file at a time.';

type Loaded = Awaited<ReturnType<DensityApi['load']>> & { asked: Settings };

const isSameCloud = (a: Settings, b: Settings): boolean =>
  a.source === b.source && a.count === b.count && a.reading === b.reading;

/** Whether two clouds have their points in the same places, so that the view can stay. */
function isSamePlane(a: Loaded, b: Loaded | undefined): boolean {
  const places = ['x', 'y', 'decimalMark'] as const;
  return (
    a.asked.source === b?.asked.source &&
    places.every((key) => a.file?.reading[key] === b.file?.reading[key])
  );
}

/** The length of a step along each axis. A degree of longitude shrinks towards the poles. */
function unitsOf({ units: [x, y], file }: Loaded, isDegrees: boolean): [x: number, y: number] {
  const latitude = (isDegrees && file?.degrees?.latitude) || 0;
  return [x * Math.cos((latitude * Math.PI) / 180), y];
}

export async function start(part: HTMLElement): Promise<void> {
  const { threads, webgpu } = await thisMachine();
  const canvas = find<HTMLCanvasElement>(part, 'canvas');
  const viewport = new Viewport(canvas);
  /** What the worker holds. */
  let loaded: Loaded | undefined;
  /** What the viewport was last set up for. */
  let framed: { points: Loaded; isStretched: boolean; isDegrees: boolean } | undefined;
  let inView = 0;
  /** A word on the files of the last drop that were not opened. */
  let passedOver = '';
  /** Beside the error about one file, remarks on the file before it would mislead. */
  let hasFailed = false;

  const worker = workerOf<DensityApi>('density', {
    onEnd() {
      loaded = undefined;
    },
    onProgress: (share) => showProgress(part, share),
  });
  const controls = createControls(part, webgpu, () => ask(''));
  const { change, redraw } = keptInStep(part, {
    ...controls,
    show,
    onFailure() {
      hasFailed = true;
      tellOfFiles();
    },
  });
  const showRemarks = remarksIn(find(part, '.remarks'), find(part, '.zoom [value="0"]'), () => {
    if (framed) viewport.takeIn(framed.points.bounds);
    moved();
  });

  function ask(wordOnOthers: string): void {
    passedOver = wordOnOthers;
    hasFailed = false;
    change();
  }

  async function load(asked: Settings, signal: AbortSignal): Promise<Loaded> {
    const blame = blaming(describe(asked.source).label);
    if (asked.source instanceof File) await requireReadable(asked.source).catch(blame);
    const points = await fetchPoints(asked, signal);
    const facts = await worker.until(signal, () => worker.call('load', points)).catch(blame);
    return { ...facts, asked };
  }

  /** Chooses the settings that depend on the points, which cannot be known before they are read. */
  function settle(settings: Settings, points: Loaded): void {
    if (!isSamePlane(points, framed?.points)) {
      const [x, y] = points.units;
      settings.isStretched = Math.max(x / y, y / x) > MOST_ASPECT;
      settings.isDegrees = points.file?.degrees?.isLikely ?? false;
    }
    if (!points.hasValues) settings.statistic = 'count';
    controls.write(settings);
  }

  async function show(settings: Settings, { signal, wait }: Attempt): Promise<void> {
    if (!loaded || !isSameCloud(loaded.asked, settings)) {
      loaded = await wait(`Loading ${describe(settings.source).label}`, load(settings, signal));
      inView = loaded.count;
      // A first frame is slow while memory grows, so a second follows for the figures.
      redraw();
    }
    signal.throwIfAborted();
    const points = loaded;
    settle(settings, points);
    const { isStretched, isDegrees } = settings;
    const hasSameAxes = isStretched === framed?.isStretched && isDegrees === framed.isDegrees;
    if (!hasSameAxes || !isSamePlane(points, framed?.points)) {
      viewport.setHome(points.home, isStretched ? undefined : unitsOf(points, isDegrees));
    }
    framed = { points, isStretched, isDegrees };
    await drawFrame(points, settings);
  }

  async function drawFrame(points: Loaded, settings: Settings): Promise<void> {
    const { source, statistic, device, isDegrees } = settings;
    const begun = performance.now();
    const { range, scales } = viewport;
    const bins = viewport.binsFor(inView);
    const frame = await worker.call('frame', { bins, range, statistic, device });
    viewport.setPicture(frame.image, range);
    inView = frame.inView;
    if (viewport.binsFor(inView)[0] !== bins[0]) redraw();

    const { value, about } = describe(source);
    const units = unitsOf(points, isDegrees);
    const title =
      statistic === 'count' ? 'points' : `${statistic} of ${points.file?.valueName ?? value}`;
    const gpu = webgpu.isSoftware ? 'software WebGPU' : 'WebGPU';
    controls.suit(source, points.hasValues, points.file);
    showLegend(find(part, '.legend'), title, frame.scale);
    showRemarks({
      outside: frame.outside,
      stretch: scales[1] / units[1] / (scales[0] / units[0]),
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
    const remarks = hasFailed ? [] : (framed?.points.file?.remarks ?? []);
    showNotice(part, [passedOver, ...remarks].join(' ').trim());
  }

  function moved(): void {
    viewport.paint();
    // With nothing on show, a failed load waits to be tried again.
    if (framed) redraw();
  }

  find(part, '.caution').textContent = notesOn(threads, webgpu);
  showSnippet(find(part, '.listing'), 'binning');
  listenForGestures(canvas, viewport, moved);
  onWidthChange(canvas, moved);
  redraw();
  acceptFiles(part, (files) => {
    const file = files.find((each) => isTable(each) || isArrays(each)) ?? files[0];
    const others = files.filter((other) => other !== file);
    controls.write({ source: file, reading: null });
    ask(notOpened(others, ONE_FILE));
  });
}
