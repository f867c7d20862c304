// Part 3: train in the page. Unless it is asked to, it trains only while it can be seen.
import { coalesced } from '../shared/coalesced.js';
import { showSnippet } from '../shared/code.js';
import { find, prefersStillness } from '../shared/dom.js';
import { loadNetwork } from '../shared/network.js';
import { workerOf } from '../shared/page-side.js';
import { mustBeQuiet, onQuietEnd } from '../shared/quiet.js';
import { showProblem, showWait } from '../shared/report.js';
import { cancelled } from '../shared/setback.js';
import { createView } from './view.js';
import type { TrainingApi } from './worker.js';

/** Training is paced, or it would be over before anyone had seen it. */
const STEPS_PER_SECOND = 110;
const MOST_STEPS_PER_FRAME = 20;

export function start(part: HTMLElement): void {
  const worker = workerOf<TrainingApi>('training');
  const toggle = find<HTMLButtonElement>(part, '.toggle');
  let show: ReturnType<typeof createView> | undefined;
  let losses: [number, number][] = [];
  let seed = 0;
  let mustRestart = true;
  /** Until a button is pressed. */
  let hasFailed = false;
  let isVisible = false;
  let wasAsked = false;
  let state: 'training' | 'paused' | 'done';

  function enter(next: typeof state): void {
    state = next;
    toggle.textContent = { training: 'Pause', paused: 'Train', done: 'Train again' }[state];
    advance();
  }

  async function train(count: number): Promise<void> {
    const snapshot = await worker.call('train', count);
    losses.push([snapshot.step, snapshot.loss]);
    show?.(snapshot, losses);
    if (snapshot.step === snapshot.steps && !mustRestart) enter('done');
  }

  async function restart(signal: AbortSignal): Promise<void> {
    const network = await loadNetwork(signal);
    show ??= createView(part, network);
    losses = [];
    await worker.until(signal, () => worker.call('restart', network, seed++));
    await train(1);
  }

  async function trainWhileWanted(): Promise<void> {
    if (hasFailed) return;
    if (mustRestart) {
      const controller = new AbortController();
      mustRestart = false;
      await showWait(part, 'Loading', restart(controller.signal), () => controller.abort()).catch(
        (error) => Promise.reject(controller.signal.aborted ? cancelled() : error),
      );
    }
    let last = performance.now();
    while (state === 'training' && (isVisible || wasAsked) && !mustRestart && !mustBeQuiet()) {
      await new Promise(requestAnimationFrame);
      const due = Math.round(((performance.now() - last) * STEPS_PER_SECOND) / 1000);
      if (due < 3) continue;
      last = performance.now();
      await train(Math.min(due, MOST_STEPS_PER_FRAME));
    }
  }

  /** What a button does. Any of them also tries again after a failure. */
  function press(next: typeof state): void {
    hasFailed = false;
    wasAsked = true;
    showProblem(part);
    enter(next);
  }

  function fail(error: unknown): void {
    const wanted = state;
    hasFailed = true;
    mustRestart = true;
    enter('paused');
    showProblem(part, error, () => press(wanted));
  }

  const advance = coalesced(() => trainWhileWanted().catch(fail));

  toggle.addEventListener('click', () => {
    mustRestart ||= state === 'done';
    press(state === 'training' ? 'paused' : 'training');
  });
  find(part, '.restart').addEventListener('click', () => {
    mustRestart = true;
    press(state === 'done' ? 'paused' : state);
  });
  new IntersectionObserver(
    (entries) => {
      isVisible = entries[entries.length - 1].isIntersecting;
      advance();
    },
    { rootMargin: '-100px 0px' },
  ).observe(find(part, '.stage'));
  onQuietEnd(advance);
  showSnippet(find(part, '.step'), 'training');
  showSnippet(find(part, '.search'), 'neighbours');
  enter(prefersStillness() ? 'paused' : 'training');
}
