// The six ops of the first part, each with small inputs to start from.
import {
  add,
  addGrad,
  type Bounds,
  gather,
  gatherGrad,
  type NestedArray,
  reshape,
  scatterNd,
  type Tensor,
} from 'strew';

/** An array that the user can edit. */
export interface Operand {
  name: string;
  shape: number[];
  values: number[];
}

export interface Lesson {
  explanation: string;
  /** The data. Each op here is linear in it, which is how the wires are found. */
  sources: Operand[];
  /** The integers that steer the op. Indices are drawn by the rows of the tensor that they follow. */
  steering?: Operand & { follows?: 'source' | 'result'; bad: [at: number, value: number] };
  /** The control that the lesson shows. */
  setting?: 'bounds' | 'broadcast';
  results: string[];
  /** The call as it is shown; `run` makes the same one. */
  code: string;
  run(sources: NestedArray[], steering: NestedArray): Tensor[];
}

export const BROADCASTS = {
  'column + row': [[2, 1], [3]],
  'matrix + row': [[2, 3], [3]],
  'matrix + scalar': [[2, 3], []],
};

/** What each choice does with an index that is outside its axis. */
export const BOUNDS: Record<Bounds, string> = {
  error: 'An index below 0 or past the end is an error that names it.',
  fromEnd:
    'A negative index counts from the end, so −1 is the last. One that is still outside is an error.',
  clamp: 'A negative index counts from the end. One that is still outside moves to the nearer end.',
  edge: 'An index below 0 is the first, and one past the end is the last.',
  skip: 'An index below 0 or past the end reads zeros, and writes nothing.',
};

export interface Settings {
  bounds: Bounds;
  broadcast: keyof typeof BROADCASTS;
}

export const sizeOf = (shape: readonly number[]): number => shape.reduce((a, b) => a * b, 1);

/** The values are `step`, twice `step`, and so on. */
const counting = (name: string, shape: number[], step = 1): Operand => ({
  name,
  shape,
  values: Array.from({ length: sizeOf(shape) }, (_, at) => (at + 1) * step),
});

const option = (bounds: Bounds): string => (bounds === 'error' ? '' : `, { bounds: '${bounds}' }`);

export const LESSONS = {
  gather: ({ bounds }) => ({
    explanation: 'Each index picks a row of x. A row may be picked twice, or not at all.',
    sources: [counting('x', [4, 2])],
    steering: { name: 'indices', shape: [4], values: [2, 0, 3, 0], follows: 'result', bad: [2, 7] },
    setting: 'bounds',
    results: ['y'],
    code: `gather(x, indices${option(bounds)})`,
    run: ([x], indices) => [gather(x, indices, { bounds })],
  }),
  gatherGrad: ({ bounds }) => ({
    explanation: 'A gather run backwards. Rows of dy that share an index add up.',
    sources: [counting('dy', [4, 2])],
    steering: { name: 'indices', shape: [4], values: [2, 0, 3, 0], follows: 'source', bad: [2, 7] },
    setting: 'bounds',
    results: ['dx'],
    code: `gatherGrad(dy, indices, [4, 2]${option(bounds)})`,
    run: ([dy], indices) => [gatherGrad(dy, indices, [4, 2], { bounds })],
  }),
  scatterNd: ({ bounds }) => ({
    explanation:
      'Each update goes to the cell whose row and column are above it. Duplicates add up.',
    sources: [{ name: 'updates', shape: [4], values: [10, 7, 20, 5] }],
    steering: {
      name: 'indices',
      shape: [4, 2],
      values: [1, 1, 0, 0, 1, 1, 0, 2],
      follows: 'source',
      bad: [3, 3],
    },
    setting: 'bounds',
    results: ['y'],
    code: `scatterNd(indices, updates, [2, 3]${option(bounds)})`,
    run: ([updates], indices) => [scatterNd(indices, updates, [2, 3], { bounds })],
  }),
  reshape: () => ({
    explanation: 'The same cells in the same order, with no copy. One size of −1 is inferred.',
    sources: [counting('x', [2, 4])],
    steering: { name: 'shape', shape: [2], values: [-1, 2], bad: [1, 3] },
    results: ['y'],
    code: 'reshape(x, shape)',
    run: ([x], shape) => [reshape(x, shape as number[])],
  }),
  add: ({ broadcast }) => ({
    explanation: 'Shapes broadcast as in NumPy: a missing axis, or one of size 1, repeats.',
    sources: [counting('x', BROADCASTS[broadcast][0], 10), counting('y', BROADCASTS[broadcast][1])],
    setting: 'broadcast',
    results: ['z'],
    code: 'add(x, y)',
    run: ([x, y]) => [add(x, y)],
  }),
  addGrad: ({ broadcast }) => {
    const [xShape, yShape] = BROADCASTS[broadcast];
    return {
      explanation:
        'An add run backwards. Each operand gets dz summed over the axes it repeated on.',
      sources: [counting('dz', [2, 3])],
      setting: 'broadcast',
      results: ['dx', 'dy'],
      code: `addGrad(dz, [${xShape.join(', ')}], [${yShape.join(', ')}])`,
      run: ([dz]) => addGrad(dz, xShape, yShape),
    };
  },
} satisfies Record<string, (settings: Settings) => Lesson>;
