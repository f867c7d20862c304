// Runs a lesson through strew, and asks strew itself which cell feeds which.
import { type NestedArray, scope } from 'strew';
import { formatValues } from '../shared/format.js';
import { type Lesson, type Operand, sizeOf } from './lessons.js';
import { nameOfCell } from './strip.js';

/** Cells are numbered through all the sources, and through all the results. */
export interface Wire {
  from: number;
  to: number;
}

export interface Outcome {
  results: Operand[];
  wires: Wire[];
}

export function nested({ shape, values }: Omit<Operand, 'name'>): NestedArray {
  const [length, ...inner] = shape;
  if (length === undefined) return values[0];
  const size = sizeOf(inner);
  return Array.from({ length }, (_, at) =>
    nested({ shape: inner, values: values.slice(at * size) }),
  );
}

function resultsOf(lesson: Lesson, sources: Operand[]): Operand[] {
  return scope(() =>
    lesson
      .run(sources.map(nested), lesson.steering ? nested(lesson.steering) : [])
      .map((result, at) => ({
        name: lesson.results[at],
        shape: [...result.shape],
        values: Array.from(result.data() as Float32Array),
      })),
  );
}

export const cellsOf = (operands: Operand[]): number[] => operands.flatMap(({ values }) => values);

/** A 1 in a single source cell shows up in exactly the result cells that it feeds. */
function wiresFrom(lesson: Lesson, from: number): Wire[] {
  let cell = 0;
  const probe = lesson.sources.map((source) => ({
    ...source,
    values: source.values.map(() => Number(cell++ === from)),
  }));
  return cellsOf(resultsOf(lesson, probe)).flatMap((value, to) => (value ? { from, to } : []));
}

/** Throws what strew throws. */
export function evaluate(lesson: Lesson): Outcome {
  return {
    results: resultsOf(lesson, lesson.sources),
    wires: cellsOf(lesson.sources).flatMap((_, from) => wiresFrom(lesson, from)),
  };
}

/** The first of the lesson's cells whose value passes `test`, by name, with that value. */
export function findCell({ sources, steering }: Lesson, test: (value: number) => boolean) {
  for (const operand of steering ? [...sources, steering] : sources) {
    const at = operand.values.findIndex(test);
    if (at >= 0) return { name: nameOfCell(operand, at), value: operand.values[at] };
  }
  return undefined;
}

/** The lesson as a program. `remark` says how it ends. */
export function programOf({ sources, steering, results, code }: Lesson, remark: string): string {
  const operands = steering ? [...sources, steering] : sources;
  return [
    ...operands.map((operand) => `const ${operand.name} = ${formatValues(nested(operand))};`),
    `const ${results.length > 1 ? `[${results.join(', ')}]` : results[0]} = ${code};`,
    `// ${remark}`,
  ].join('\n');
}
