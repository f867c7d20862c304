// Part 5: race on your machine.
import { choice, optionsOf } from '../shared/choice.js';
import { showCode, showSnippet } from '../shared/code.js';
import { copyOnClick } from '../shared/copy.js';
import { el, find, onWidthChange } from '../shared/dom.js';
import { plural } from '../shared/format.js';
import { notesOn, thisMachine } from '../shared/machine.js';
import { type Remote, workerOf } from '../shared/page-side.js';
import { quietly } from '../shared/quiet.js';
import { showFigures, showProblem } from '../shared/report.js';
import { Setback } from '../shared/setback.js';
import { drawBars } from './chart.js';
import { contendersOn } from './contenders.js';
import { describe, EVENT_NAMES, EVENTS, type EventName, SIZES } from './events.js';
import { type Results, toMarkdown } from './table.js';
import type { RaceApi } from './worker.js';

interface Race {
  results: Results;
  failures: string[];
  status: string;
}

const newRace = (): Race => ({ results: new Map(), failures: [], status: 'Ready' });

function startListings(part: HTMLElement): void {
  const show = (event: EventName): void => {
    const { kind } = EVENTS[event];
    showSnippet(find(part, '.listing.strew'), kind, 'strew, inside compile');
    showSnippet(find(part, '.listing.loop'), `${kind} loop`, 'The loop');
  };

  const shown = choice('The code of', optionsOf(...EVENT_NAMES), show);
  find(part, '.code-picker').append(shown.element);
  show(shown.value);
}

function addCard(stage: HTMLElement, event: EventName): HTMLElement {
  return find(stage, `[data-rows=${EVENTS[event].rows}] > div`).appendChild(
    el('article', {}, el('h4', {}, event), el('p'), el('div', { class: 'bars' })),
  );
}

export async function start(part: HTMLElement): Promise<void> {
  const machine = await thisMachine();
  const contenders = contendersOn(machine);
  const runners = contenders.flatMap(({ label, engine }, lane) =>
    engine ? { label, engine, lane } : [],
  );
  const heats = EVENT_NAMES.flatMap((event) => runners.map((runner) => ({ event, ...runner })));
  const stage = find(part, '.stage');
  const cards = new Map(EVENT_NAMES.map((event) => [event, addCard(stage, event)]));
  const sizes = Object.entries(SIZES).map(([label, value]) => ({ label, value }));
  const size = choice('Size', sizes, draw);
  const [button, copy] = ['.go', '.copy'].map((name) => find<HTMLButtonElement>(part, name));
  const progress = find<HTMLProgressElement>(part, 'progress');
  const status = find(part, '.status');
  const written = find(part, '.written');
  /** The last race at each size. */
  const races = new Map<number, Race>();
  const shown = (): Race => races.get(size.value) ?? newRace();
  /** By lane. It holds some only while a race is on. */
  const workers = new Map<number, Remote<RaceApi>>();

  function draw(): void {
    const race = shown();
    const { results, failures } = race;
    const isOn = workers.size > 0;
    for (const [event, card] of cards) {
      find(card, 'p').textContent = describe(event, size.value);
      drawBars(find(card, '.bars'), contenders, results.get(event) ?? []);
    }
    const checked = [...results.values()].flatMap((times) => times.slice(1)).filter(Boolean);
    const agreed = checked.filter((result) => typeof result === 'number').length;
    showFigures(part, {
      'Results that agree with the loop’s':
        checked.length > 0 ? `${agreed} of ${checked.length}` : '–',
      Threads: machine.threads.summary,
      'WebGPU adapter': machine.webgpu.summary,
    });
    showProblem(part, failures.join('\n'));
    status.textContent = race.status;
    progress.value = [...results.values()].flat().length;
    button.textContent = isOn ? 'Stop' : races.has(size.value) ? 'Race again' : 'Start the race';
    size.element.disabled = isOn;
    copy.disabled = isOn || results.size === 0;
    written.hidden = true;
  }

  function stopWorkers(): void {
    for (const worker of workers.values()) worker.stop();
    workers.clear();
  }

  /** Gives the word on how it ended. */
  async function runHeats(race: Race): Promise<string> {
    const { results, failures } = race;
    for (const { event, label, engine, lane } of heats) {
      race.status = `${event}: ${label}`;
      draw();
      const result = await workers
        .get(lane)
        ?.call('time', event, size.value, engine)
        .catch((error: Error) => error);
      if (workers.size === 0) return 'Stopped';
      if (result instanceof Setback) {
        failures.push(result.message);
        return 'Stopped';
      }
      const times = results.get(event) ?? [];
      times[lane] = result;
      results.set(event, times);
      if (result instanceof Error) failures.push(`${event}, ${label}: ${result.message}`);
    }
    return failures.length > 0 ? `Done, with ${plural(failures.length, 'failure')}` : 'Done';
  }

  async function runRace(): Promise<void> {
    const race = newRace();
    races.set(size.value, race);
    for (const { lane } of runners) workers.set(lane, workerOf<RaceApi>('race'));
    race.status = await quietly(() => runHeats(race));
    stopWorkers();
    draw();
  }

  const figures = (): string => toMarkdown(shown().results, size.value, contenders, machine);
  button.after(size.element);
  progress.max = heats.length;
  button.disabled = false;
  button.addEventListener('click', ({ detail }) => {
    // The second click of a double one would undo the first.
    if (detail > 1) return;
    if (workers.size > 0) stopWorkers();
    else void runRace();
  });
  copyOnClick(copy, figures, () => {
    written.hidden = false;
    showCode(
      written,
      'The browser kept the clipboard closed. Copy the figures from here.',
      figures(),
    );
    return find(written, 'code');
  });
  find(part, '.caution').textContent = notesOn(machine.threads, machine.webgpu);
  startListings(part);
  onWidthChange(stage, draw);
}
