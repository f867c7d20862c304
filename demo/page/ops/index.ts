// Part 1: see the ops.
import { type Bounds, StrewError } from 'strew';
import { choice, optionsOf } from '../shared/choice.js';
import { showCode } from '../shared/code.js';
import { el, find, onWidthChange } from '../shared/dom.js';
import { formatValues } from '../shared/format.js';
import { showProblem } from '../shared/report.js';
import { Board } from './board.js';
import { evaluate, nested, programOf } from './evaluate.js';
import { BROADCASTS, LESSONS, type Lesson } from './lessons.js';

const keysOf = <T extends object>(object: T) => Object.keys(object) as (keyof T & string)[];

export function start(part: HTMLElement): void {
  const stage = find(part, '.stage');
  const op = choice('Op', optionsOf(...keysOf(LESSONS)), open);
  const broadcast = choice('Shapes', optionsOf(...keysOf(BROADCASTS)), open);
  const bounds = choice('Bounds', optionsOf<Bounds>('error', 'fromEnd', 'clamp', 'skip'), () => {
    const { code, run } = freshLesson();
    Object.assign(lesson, { code, run });
    update();
  });
  const spoil = el('button', { type: 'button', class: 'button end' });
  let lesson: Lesson;
  let board: Board;

  function freshLesson(): Lesson {
    return LESSONS[op.value]({ bounds: bounds.value, broadcast: broadcast.value });
  }

  function open(): void {
    lesson = freshLesson();
    board = new Board(lesson);
    stage.replaceChildren(board.element);
    find(part, '.explanation').textContent = lesson.explanation;
    bounds.element.hidden = lesson.setting !== 'bounds';
    broadcast.element.hidden = lesson.setting !== 'broadcast';
    spoil.hidden = lesson.steering === undefined;
    spoil.textContent = `Try a bad ${lesson.setting === 'bounds' ? 'index' : 'shape'}`;
    update();
  }

  function update(): void {
    const showProgram = (remark: string): void =>
      showCode(
        find(part, '.listing'),
        'The call, as you have edited it',
        programOf(lesson, remark),
      );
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
  stage.addEventListener('input', update);
  find(part, '.toolbar').append(op.element, bounds.element, broadcast.element, spoil);
  open();
  onWidthChange(stage, () => board.drawWires());
}
