// Keeps a part's controls and its picture in agreement, whatever fails or is cancelled.
import { coalesced } from './coalesced.js';
import { showProblem, showWait } from './report.js';
import { cancelled, Setback } from './setback.js';

export interface Attempt {
  /** Aborts when the visitor cancels, or chooses something else. */
  signal: AbortSignal;
  /** Awaits `job`. If it is slow, says what the part is `doing`, and offers to cancel. */
  wait<T>(doing: string, job: Promise<T>): Promise<T>;
}

interface Controls<Settings> {
  read(): Settings;
  write(settings: Settings): void;
  /** If it throws, it must leave the picture as it was. */
  show(settings: Settings, attempt: Attempt): Promise<void>;
  /** Hears that `show` has thrown, and that the controls are back as they were. */
  onFailure?(): void;
}

const SUPERSEDED = Symbol();

/** Call `change` when a control has changed, and `redraw` when something else has. */
export function keptInStep<Settings extends Record<string, unknown>>(
  part: Element,
  { read, write, show, onFailure }: Controls<Settings>,
) {
  const first = read();
  let shown: Settings | undefined;
  let current: AbortController | undefined;

  const redraw = coalesced(async () => {
    const wanted = read();
    const controller = new AbortController();
    const { signal } = controller;
    const cancel = (): void => controller.abort(cancelled());
    current = controller;
    try {
      await show(wanted, { signal, wait: (doing, job) => showWait(part, doing, job, cancel) });
      shown = wanted;
    } catch (thrown) {
      if (signal.reason === SUPERSEDED) return;
      const error = signal.aborted ? signal.reason : thrown;
      const retry = (): void => {
        write(wanted);
        change();
      };
      write(shown ?? first);
      onFailure?.();
      // With nothing on show yet, the settings that the part starts with get their turn.
      if (!shown && Object.entries(first).some(([key, value]) => wanted[key] !== value)) redraw();
      showProblem(part, error, error instanceof Setback ? retry : undefined);
    }
  }, part);

  function change(): void {
    showProblem(part);
    current?.abort(SUPERSEDED);
    redraw();
  }
  return { change, redraw };
}
