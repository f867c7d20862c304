// Part 3: train in the page. It trains only while it can be seen.
import { coalesced } from '../shared/coalesced.js';
import { showSnippet } from '../shared/code.js';
import { find, prefersStillness } from '../shared/dom.js';
import { loadNetwork } from '../shared/network.js';
import { workerOf } from '../shared/page-side.js';
import { mustBeQuiet, onQuietEnd } from '../shared/quiet.js';
import { showProblem } from '../shared/report.js';
import { createView } from './view.js';
import type { TrainingApi } from './worker.js';

/** Training is paced, or it would be over before anyone had seen it. */
const STEPS_PER_SECOND = 110;
const MOST_STEPS_PER_FRAME = 20;

export async function start(part: HTMLElement): Promise<void> {
  const network = await loadNetwork(new AbortController().signal);
  const worker = workerOf<TrainingApi>('training');
  const show = createView(part, network);
  const toggle = find<HTMLButtonElement>(part, '.toggle');
  let losses: [number, number][] = [];
  let seed = 0;
  let mustRestart = true;
  let isVisible = false;
  let state: 'training' | 'paused' | 'done';

  function enter(next: typeof state): void {
    state = next;
    toggle.textContent = { training: 'Pause', paused: 'Train', done: 'Train again' }[state];
    advance();
  }

  async function train(count: number): Promise<void> {
    const snapshot = await worker.call('train', count);
    losses.push([snapshot.step, snapshot.loss]);
    show(snapshot, losses);
    if (snapshot.step === snapshot.steps && !mustRestart) enter('done');
  }

  async function trainWhileWanted(): Promise<void> {
    if (mustRestart) {
      mustRestart = false;
      losses = [];
      await worker.call('restart', network, seed++);
      await train(1);
    }
    let last = performance.now();
    while (state === 'training' && isVisible && !mustRestart && !mustBeQuiet()) {
      await new Promise(requestAnimationFrame);
      const due = Math.round(((performance.now() - last) * STEPS_PER_SECOND) / 1000);
      if (due < 3) continue;
      last = performance.now();
      await train(Math.min(due, MOST_STEPS_PER_FRAME));
    }
  }

  const advance = coalesced(() => trainWhileWanted().catch((error) => showProblem(part, error)));

  toggle.addEventListener('click', () => {
    mustRestart ||= state === 'done';
    enter(state === 'training' ? 'paused' : 'training');
  });
  find(part, '.restart').addEventListener('click', () => {
    mustRestart = true;
    enter(state === 'done' ? 'paused' : state);
  });
  new IntersectionObserver(
    (entries) => {
      isVisible = entries[entries.length - 1].isIntersecting;
      advance();
    },
    { rootMargin: '-100px 0px' },
  ).observe(find(part, '.stage'));
  onQuietEnd(advance);
  showSnippet(find(part, '.listing'), 'training');
  enter(prefersStillness() ? 'paused' : 'training');
}
