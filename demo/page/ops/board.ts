// One lesson on screen: sources above, results below, and wires between them.
import { el, svg, wirePath } from '../shared/dom.js';
import { formatValues } from '../shared/format.js';
import { cellsOf, type Outcome, type Wire } from './evaluate.js';
import type { Lesson, Operand } from './lessons.js';
import { fieldsOf, makeRoom, nameOfCell, strip } from './strip.js';

const HUES = 4;
/** Cells share the width as if there were at least so many. */
const LEAST_CELLS = 6;

/** A colour for each source cell: one for each row, or for each cell of a lone vector. */
function huesOf(sources: Operand[]): number[] {
  let first = 0;
  return sources.flatMap(({ shape, values }) => {
    const count = shape.length > 1 || sources.length === 1 ? shape[0] : 1;
    const hues = values.map((_, at) => (first + Math.floor((at * count) / values.length)) % HUES);
    first += count;
    return hues;
  });
}

export class Board {
  readonly element: HTMLElement;
  readonly steeringFields: HTMLInputElement[];
  readonly #lesson: Lesson;
  readonly #sourceCells: HTMLElement[];
  readonly #lower = el('div', { class: 'lane results' });
  readonly #canvas = svg('svg', { class: 'wires', 'aria-hidden': 'true' });
  #resultCells: HTMLElement[] = [];
  #resultShapes = '';
  #wires: Wire[] = [];
  #pointedAt: EventTarget | null = null;

  /** Until there is an outcome, it is laid out for `results`, so that every field is on show. */
  constructor(lesson: Lesson, results: Operand[]) {
    const { sources, steering } = lesson;
    this.#lesson = lesson;
    this.steeringFields = steering ? fieldsOf(steering, 'index') : [];
    const fields = sources.map((source) => fieldsOf(source, 'cell'));
    this.#sourceCells = fields.flat();
    huesOf(sources).forEach((hue, at) => {
      this.#sourceCells[at].dataset.hue = String(hue);
    });
    const strips = sources.map((source, at) => strip(source, fields[at], this.#indices('source')));
    this.element = el(
      'div',
      { class: 'board' },
      el('div', { class: 'lane sources' }, ...strips),
      this.#canvas,
      this.#lower,
      steering &&
        !steering.follows &&
        el('div', { class: 'loose' }, steering.name, ...this.steeringFields),
    );
    this.#layOutResults(results);
    for (const type of ['pointerover', 'pointerleave', 'focusin']) {
      this.element.addEventListener(type, ({ target }) => {
        this.#pointedAt = target;
        this.drawWires();
      });
    }
  }

  /** Without an outcome, the results that were last shown are blanked. */
  show(outcome?: Outcome): void {
    if (outcome) this.#layOutResults(outcome.results);
    this.#wires = outcome?.wires ?? [];
    const sources = cellsOf(this.#lesson.sources);
    const results = cellsOf(outcome?.results ?? []);
    this.#resultCells.forEach((cell, at) => {
      const feeders = this.#wires.flatMap(({ from, to }) => (to === at ? from : []));
      const terms = feeders.length > 1 ? feeders.map((from) => formatValues(sources[from])) : [];
      const value = outcome ? formatValues(results[at]) : '';
      cell.replaceChildren(el('b', {}, value), el('small', {}, terms.join('+')));
      makeRoom(cell, value);
      cell.title = terms.length > 0 ? `${terms.join(' + ')} = ${value}` : value;
      const lone = feeders.length === 1 ? this.#sourceCells[feeders[0]] : undefined;
      cell.dataset.hue = lone?.dataset.hue ?? (feeders.length > 0 ? 'sum' : 'none');
    });
    this.drawWires();
  }

  /** On the screen. */
  get wiresTop(): number {
    return this.#canvas.getBoundingClientRect().top;
  }

  drawWires(): void {
    const frame = this.#canvas.getBoundingClientRect();
    const middleOf = (cell: Element): number => {
      const { left, width } = cell.getBoundingClientRect();
      return left + width / 2 - frame.left;
    };
    const ends = this.#wires.map(({ from, to }) => [
      this.#sourceCells[from],
      this.#resultCells[to],
    ]);
    const isLit = (cells: EventTarget[]): boolean => cells.some((cell) => cell === this.#pointedAt);
    const isAnyLit = ends.some(isLit);
    this.#canvas.replaceChildren(
      ...ends.map(([source, result]) =>
        svg('path', {
          d: wirePath([
            { x: middleOf(source), y: 0 },
            { x: middleOf(result), y: frame.height },
          ]),
          'data-hue': source.dataset.hue,
          class: isAnyLit && !isLit([source, result]) ? 'faded' : undefined,
        }),
      ),
    );
  }

  #shareWidth(): void {
    const most = Math.max(this.#sourceCells.length, this.#resultCells.length, LEAST_CELLS);
    this.element.style.setProperty('--cells', String(most));
  }

  #indices(side: 'source' | 'result'): HTMLElement[] | undefined {
    return this.#lesson.steering?.follows === side ? this.steeringFields : undefined;
  }

  /** Only when the shapes change, since moving an index field would take the focus from it. */
  #layOutResults(results: Operand[]): void {
    const shapes = JSON.stringify(results.map(({ shape }) => shape));
    if (shapes === this.#resultShapes) return;
    this.#resultShapes = shapes;
    const cells = results.map((result) =>
      result.values.map((_, at) =>
        el('div', { class: 'cell', 'data-cell': nameOfCell(result, at) }),
      ),
    );
    this.#resultCells = cells.flat();
    this.#shareWidth();
    this.#lower.replaceChildren(
      ...results.map((result, at) => strip(result, cells[at], this.#indices('result'))),
    );
  }
}
