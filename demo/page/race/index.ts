// Part 5: race on your machine.
import { choice, optionsOf } from '../shared/choice.js';
import { showSnippet } from '../shared/code.js';
import { el, find, onWidthChange } from '../shared/dom.js';
import { plural } from '../shared/format.js';
import { notesOn, thisMachine } from '../shared/machine.js';
import { type Remote, workerOf } from '../shared/page-side.js';
import { quietly } from '../shared/quiet.js';
import { showFigures, showProblem } from '../shared/report.js';
import { drawBars } from './chart.js';
import { contendersOn } from './contenders.js';
import { copyOnClick } from './copy.js';
import { EVENT_NAMES, EVENTS, type EventName, SIZES } from './events.js';
import { type Results, toMarkdown } from './table.js';
import type { RaceApi } from './worker.js';

function startListings(part: HTMLElement): void {
  const show = (event: EventName): void => {
    showSnippet(find(part, '.listing.strew'), event, 'strew');
    showSnippet(find(part, '.listing.loop'), `${event} loop`, 'The loop');
  };

  const shown = choice('The code of', optionsOf(...EVENT_NAMES), show);
  find(part, '.code-picker').append(shown.element);
  show(shown.value);
}

function addCard(grid: HTMLElement, event: EventName): HTMLElement {
  return grid.appendChild(
    el('article', {}, el('h3', {}, event), el('p'), el('div', { class: 'bars' })),
  );
}

export async function start(part: HTMLElement): Promise<void> {
  const machine = await thisMachine();
  const contenders = contendersOn(machine);
  const runners = contenders.flatMap(({ label, engine }, lane) =>
    engine ? { label, engine, lane } : [],
  );
  const heats = EVENT_NAMES.flatMap((event) => runners.map((runner) => ({ event, ...runner })));
  const grid = find(part, '.events');
  const cards = new Map(EVENT_NAMES.map((event) => [event, addCard(grid, event)]));
  const sizes = Object.entries(SIZES).map(([label, value]) => ({ label, value }));
  const size = choice('Size', sizes, reset);
  const [button, copy] = ['.go', '.copy'].map((name) => find<HTMLButtonElement>(part, name));
  const progress = find<HTMLProgressElement>(part, 'progress');
  const status = find(part, '.status');
  const results: Results = new Map();
  /** By lane. It holds some only while a race is on. */
  const workers = new Map<number, Remote<RaceApi>>();

  function draw(): void {
    for (const [event, card] of cards) {
      find(card, 'p').textContent = EVENTS[event](size.value);
      drawBars(find(card, '.bars'), contenders, results.get(event) ?? []);
    }
    const checked = [...results.values()].flatMap((times) => times.slice(1)).filter(Boolean);
    const equal = checked.filter((result) => typeof result === 'number').length;
    showFigures(part, {
      'Results equal to the loop’s': checked.length > 0 ? `${equal} of ${checked.length}` : '–',
      Threads: machine.threads.summary,
      'WebGPU adapter': machine.webgpu.summary,
    });
  }

  function reset(): void {
    results.clear();
    progress.value = 0;
    status.textContent = 'Ready';
    copy.disabled = true;
    showProblem(part);
    draw();
  }

  function stopWorkers(): void {
    for (const worker of workers.values()) worker.stop();
    workers.clear();
  }

  async function runHeats(): Promise<void> {
    const failures: string[] = [];
    for (const { event, label, engine, lane } of heats) {
      status.textContent = `${event}: ${label}`;
      const result = await workers
        .get(lane)
        ?.call('time', event, size.value, engine)
        .catch((error: Error) => error);
      if (workers.size === 0) {
        status.textContent = 'Stopped';
        return;
      }
      const times = results.get(event) ?? [];
      times[lane] = result;
      results.set(event, times);
      if (result instanceof Error) {
        failures.push(`${event}, ${label}: ${result.message}`);
        showProblem(part, failures.join('\n'));
      }
      progress.value++;
      draw();
    }
    status.textContent =
      failures.length > 0 ? `Done, with ${plural(failures.length, 'failure')}` : 'Done';
  }

  async function race(): Promise<void> {
    for (const { lane } of runners) workers.set(lane, workerOf<RaceApi>('race'));
    reset();
    button.textContent = 'Stop';
    size.element.disabled = true;
    await quietly(runHeats);
    stopWorkers();
    button.textContent = 'Race again';
    size.element.disabled = false;
    copy.disabled = results.size === 0;
  }

  button.after(size.element);
  progress.max = heats.length;
  button.disabled = false;
  button.addEventListener('click', () => (workers.size > 0 ? stopWorkers() : race()));
  copyOnClick(copy, () => toMarkdown(results, size.value, contenders, machine));
  find(part, '.caution').textContent = notesOn(machine.threads, machine.webgpu);
  startListings(part);
  onWidthChange(grid, draw);
}
