// Part 1: see the ops.
import { StrewError, scope, tensor } from 'strew';
import { choice, optionsOf } from '../shared/choice.js';
import { showCode } from '../shared/code.js';
import { button, el, find, onWidthChange, passFocus } from '../shared/dom.js';
import { formatValues } from '../shared/format.js';
import { showProblem } from '../shared/report.js';
import { Board } from './board.js';
import { cellsOf, evaluate, findCell, nested, programOf } from './evaluate.js';
import { BOUNDS, BROADCASTS, LESSONS, type Lesson } from './lessons.js';

const keysOf = <T extends object>(object: T) => Object.keys(object) as (keyof T & string)[];

const inFloat32 = (value: number): string => formatValues(Math.fround(value));

const isRounded = (value: number): boolean =>
  Math.fround(value) !== value && inFloat32(value) !== String(value);

/** Indices are never rounded, and one large id among the values makes them all float64. */
function findRounded(lesson: Lesson) {
  const dtype = scope(() => tensor(cellsOf(lesson.sources)).dtype);
  return dtype === 'float32' ? findCell({ ...lesson, steering: undefined }, isRounded) : undefined;
}

export function start(part: HTMLElement): void {
  const stage = find(part, '.stage');
  const op = choice('Op', optionsOf(...keysOf(LESSONS)), open);
  const broadcast = choice('Shapes', optionsOf(...keysOf(BROADCASTS)), open);
  const bounds = choice('Bounds', optionsOf(...keysOf(BOUNDS)), open);
  const spoil = el('button', { type: 'button', class: 'button' });
  const reset = button('Reset', () => {
    passFocus(reset, find(op.element, ':checked'));
    edited.delete(keyOf(lesson));
    open();
  });
  /** The operands of each lesson that the visitor has changed. */
  const edited = new Map<string, Pick<Lesson, 'sources' | 'steering'>>();
  let lesson: Lesson;
  let board: Board;

  const keyOf = ({ setting }: Lesson): string =>
    setting === 'broadcast' ? `${op.value} of ${broadcast.value}` : op.value;

  function open(): void {
    const fresh: Lesson = LESSONS[op.value]({ bounds: bounds.value, broadcast: broadcast.value });
    lesson = { ...fresh, ...edited.get(keyOf(fresh)) };
    board = new Board(lesson, evaluate(fresh).results);
    stage.replaceChildren(board.element);
    const hasBounds = lesson.setting === 'bounds';
    find(part, '.explanation').textContent = lesson.explanation;
    find(part, '.bounds').textContent = hasBounds
      ? `Bounds '${bounds.value}': ${BOUNDS[bounds.value]}`
      : '';
    bounds.element.hidden = !hasBounds;
    broadcast.element.hidden = lesson.setting !== 'broadcast';
    spoil.hidden = lesson.steering === undefined;
    spoil.textContent = `Try a bad ${hasBounds ? 'index' : 'shape'}`;
    update();
    placeProblem();
  }

  /** An error takes the place of the wires, where it covers no field. */
  function placeProblem(): void {
    const top = board.wiresTop - stage.getBoundingClientRect().top;
    find(part, '.problem').style.setProperty('--wires-top', `${top}px`);
  }

  function update(): void {
    const showProgram = (remark: string): void =>
      showCode(
        find(part, '.listing'),
        'The call, as you have edited it',
        programOf(lesson, remark),
      );
    const blank = findCell(lesson, Number.isNaN);
    const rounded = findRounded(lesson);
    reset.disabled = !edited.has(keyOf(lesson));
    find(part, '.caution').textContent = rounded
      ? `Numbers are float32, with about 7 digits, so ${rounded.name} is read as ${inFloat32(rounded.value)}.`
      : '';
    if (blank) {
      board.show();
      showProgram(`${blank.name} needs a number`);
      showProblem(part, `${blank.name} is not a number. Type one, such as 3 or -0.5.`);
      return;
    }
    try {
      const outcome = evaluate(lesson);
      const values = outcome.results.map(
        (result) => `${result.name}: ${formatValues(nested(result))}`,
      );
      board.show(outcome);
      showProgram(values.join(', '));
      showProblem(part);
    } catch (error) {
      if (!(error instanceof StrewError)) throw error;
      board.show();
      showProgram(`throws a StrewError with code '${error.code}'`);
      showProblem(part, error);
    }
  }

  spoil.addEventListener('click', () => {
    if (lesson.steering === undefined) return;
    const [at, value] = lesson.steering.bad;
    const field = board.steeringFields[at];
    field.valueAsNumber = value;
    field.dispatchEvent(new Event('input', { bubbles: true }));
    field.focus();
  });
  stage.addEventListener('input', () => {
    edited.set(keyOf(lesson), { sources: lesson.sources, steering: lesson.steering });
    update();
    placeProblem();
  });
  find(part, '.toolbar').append(
    op.element,
    bounds.element,
    broadcast.element,
    el('div', { class: 'buttons end' }, spoil, reset),
  );
  open();
  onWidthChange(stage, () => {
    board.drawWires();
    placeProblem();
  });
}
