// A model's inputs: from the visitor's files where there are any, and otherwise made up.
import { cast, full, type Graph, type GraphNode, random, randomInt, type Tensor } from 'strew';
import { arraysIn } from '../shared/arrays.js';
import { faultOf, formatCount, formatShape } from '../shared/format.js';

/** Stands in for every size that the model leaves open, until the visitor sets it. */
const OPEN_SIZE = 8;

export interface Stored {
  file: File;
  /** Its name among the file's arrays. */
  member: string;
}

/** What the visitor has said of each input, by name. */
export type Wishes = Map<string, { stored: Stored; isGuess: boolean } | { shape: number[] }>;

export interface Input extends Pick<GraphNode, 'name' | 'dtype'> {
  declared: (number | null)[];
  shape: number[];
  isMadeUp: boolean;
  /** Where its values are from, in words. */
  origin: string;
  /** Why the model cannot take the visitor's file. */
  fault?: string | undefined;
}

export const labelOf = ({ file, member }: Stored): string =>
  /\.npy$/i.test(file.name) ? file.name : `${member} in ${file.name}`;

export const isSameArray = (a: Stored, b: Stored): boolean => labelOf(a) === labelOf(b);

export const isFloat = ({ dtype }: { dtype: string }): boolean => dtype.startsWith('float');

/** The arrays of `files`. They are made in the scope of whoever calls the function that this gives. */
export async function readerOf(files: File[]): Promise<(file: File) => Record<string, Tensor>> {
  const contents = new Map<File, ArrayBuffer>();
  for (const file of new Set(files)) contents.set(file, await file.arrayBuffer());
  return (file) => {
    try {
      return arraysIn(file.name, contents.get(file) as ArrayBuffer);
    } catch (error) {
      throw new Error(`${file.name}: ${faultOf(error)}`);
    }
  };
}

export type Reader = Awaited<ReturnType<typeof readerOf>>;

export const fitsShape = (array: Tensor, { shape }: GraphNode): boolean =>
  shape === null ||
  (shape.length === array.shape.length &&
    shape.every((size, axis) => size === null || size === array.shape[axis]));

/** Made-up integers are random below the number of a table's rows, if that is known, or all alike. */
export type Integers = { below: number } | { all: number };

function makeUp({ dtype }: GraphNode, shape: number[], integers: Integers, seed: number) {
  if (isFloat({ dtype })) return [cast(random(shape, { seed }), dtype), 'random, 0 to 1'] as const;
  if (dtype === 'bool') return [full(shape, true, { dtype }), 'all true'] as const;
  if ('all' in integers)
    return [full(shape, integers.all, { dtype }), `all ${integers.all}`] as const;
  const ids = cast(randomInt(shape, integers.below, { seed }), dtype);
  return [ids, `random, below ${formatCount(integers.below)}`] as const;
}

/** A value of `array` that has wrapped or overflowed in `converted`. Rounding is no loss. */
function lostValue(array: Tensor, converted: Tensor) {
  const [before, after] = [array, converted].map((each) => cast(each, 'float64').data());
  const mayRound = isFloat(converted);
  const at = before.findIndex((value, at) =>
    mayRound ? Number.isFinite(value) !== Number.isFinite(after[at]) : value !== after[at],
  );
  return at < 0 ? undefined : array.data()[at];
}

/** NumPy's default dtypes are seldom a model's, so an array is cast if that keeps its values. */
function fromFile(input: GraphNode, stored: Stored, read: Reader) {
  const { name, dtype, shape } = input;
  const array = read(stored.file)[stored.member];
  const label = labelOf(stored);
  const asGiven = { array, origin: `From ${label}`, fault: undefined };
  const refuse = (given: string, taken: string) => ({
    ...asGiven,
    fault: `${label} ${given}, but the input ${name} takes ${taken}.`,
  });
  if (!fitsShape(array, input)) {
    return refuse(`has shape ${formatShape(array.shape)}`, formatShape(shape));
  }
  if (array.dtype === dtype) return asGiven;
  if (isFloat(array) && !isFloat(input)) return refuse(`holds ${array.dtype}`, dtype);
  const converted = cast(array, dtype);
  const lost = lostValue(array, converted);
  if (lost !== undefined) return refuse(`holds ${lost}`, `${dtype}, which has no such value`);
  return { ...asGiven, array: converted, origin: `From ${label}, cast from ${array.dtype}` };
}

export function makeFeeds(graph: Graph, wishes: Wishes, read: Reader, integers: Integers) {
  const feeds: Record<string, Tensor> = Object.create(null);
  const inputs = graph.inputs.map((name, at): Input => {
    const node = graph.node(name);
    const wish = wishes.get(name);
    const declared = node.shape ?? [null];
    const common = { name, declared, dtype: node.dtype };
    if (wish && 'stored' in wish) {
      const { array, ...source } = fromFile(node, wish.stored, read);
      feeds[name] = array;
      return { ...common, dtype: array.dtype, shape: [...array.shape], isMadeUp: false, ...source };
    }
    const shape = wish?.shape ?? declared.map((size) => size ?? OPEN_SIZE);
    const [array, values] = makeUp(node, shape, integers, at);
    feeds[name] = array;
    return { ...common, shape, isMadeUp: true, origin: `Made up: ${values}` };
  });
  return { feeds, inputs };
}
