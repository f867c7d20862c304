// A model's inputs: from the visitor's files where there are any, and otherwise made up.
import { cast, full, type Graph, type GraphNode, random, randomInt, type Tensor } from 'strew';
import { arraysIn } from '../shared/arrays.js';
import { faultOf, formatCount } from '../shared/format.js';

/** Stands in for every size that the model leaves open, until the visitor sets it. */
const OPEN_SIZE = 8;

interface Stored {
  file: File;
  /** Its name among the file's arrays. */
  member: string;
}

/** What the visitor has said of each input, by name. */
export type Wishes = Map<string, { stored: Stored } | { shape: number[] }>;

export interface Input extends Pick<GraphNode, 'name' | 'dtype'> {
  declared: (number | null)[];
  shape: number[];
  isMadeUp: boolean;
  /** Where its values are from, in words. */
  origin: string;
}

const isFloat = ({ dtype }: { dtype: string }): boolean => dtype.startsWith('float');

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

type Reader = Awaited<ReturnType<typeof readerOf>>;

function fits(array: Tensor, input: GraphNode): boolean {
  const shape = input.shape ?? array.shape;
  return (
    isFloat(array) === isFloat(input) &&
    shape.length === array.shape.length &&
    shape.every((size, axis) => size === null || size === array.shape[axis])
  );
}

/**
 * Finds an input for each array of `files`: by its name, by a number as in `input_0`, or as the
 * first that it fits. Gives the arrays that found one, and the names of the files that found none.
 */
export function assign(graph: Graph, files: File[], read: Reader) {
  const inputs = graph.inputs.map((name) => graph.node(name));
  const arrays = files.flatMap((file) =>
    Object.entries(read(file)).map(([member, array]) => ({ stored: { file, member }, array })),
  );
  const rules: ((input: GraphNode, at: number, member: string, array: Tensor) => boolean)[] = [
    (input, _, member) => graph.has(member) && graph.node(member).name === input.name,
    (_, at, member) => new RegExp(`^(input|arr)_?${at}$`).test(member),
    (_, at, member) => new RegExp(`^input_?${at}\\D`).test(member),
    (input, _, member, array) => !/^(output|input_?\d)/.test(member) && fits(array, input),
    () => inputs.length === 1 && arrays.length === 1,
  ];
  const found = new Map<string, { stored: Stored }>();
  const left = new Set(arrays);
  for (const rule of rules) {
    for (const [at, input] of inputs.entries()) {
      const match = [...left].find(({ stored, array }) => rule(input, at, stored.member, array));
      if (match === undefined || found.has(input.name)) continue;
      found.set(input.name, { stored: match.stored });
      left.delete(match);
    }
  }
  const used = new Set(Array.from(found.values(), ({ stored }) => stored.file));
  return { found, unused: files.filter((file) => !used.has(file)).map(({ name }) => name) };
}

/** With no `rows` to go by, integers are 0, which is valid in any table. */
function makeUp({ dtype }: GraphNode, shape: number[], rows: number | undefined, seed: number) {
  if (isFloat({ dtype })) return [cast(random(shape, { seed }), dtype), 'random, 0 to 1'] as const;
  if (dtype === 'bool') return [full(shape, true, { dtype }), 'all true'] as const;
  if (rows === undefined) return [full(shape, 0, { dtype }), 'zeros'] as const;
  const ids = cast(randomInt(shape, rows, { seed }), dtype);
  return [ids, `random, below ${formatCount(rows)}`] as const;
}

/** NumPy's default dtypes are seldom a model's. Floats for integers are left for it to refuse. */
function fromFile({ dtype }: GraphNode, { file, member }: Stored, read: Reader) {
  const array = read(file)[member];
  const origin = `From ${/\.npy$/i.test(file.name) ? '' : `${member} in `}${file.name}`;
  if (array.dtype === dtype || (isFloat(array) && !isFloat({ dtype }))) return { array, origin };
  return { array: cast(array, dtype), origin: `${origin}, cast from ${array.dtype}` };
}

export function makeFeeds(graph: Graph, wishes: Wishes, read: Reader, rows?: number) {
  const feeds: Record<string, Tensor> = Object.create(null);
  const inputs = graph.inputs.map((name, at): Input => {
    const node = graph.node(name);
    const wish = wishes.get(name);
    const declared = node.shape ?? [null];
    const common = { name, declared, dtype: node.dtype };
    if (wish && 'stored' in wish) {
      const { array, origin } = fromFile(node, wish.stored, read);
      feeds[name] = array;
      return { ...common, dtype: array.dtype, shape: [...array.shape], isMadeUp: false, origin };
    }
    const shape = wish?.shape ?? declared.map((size) => size ?? OPEN_SIZE);
    const [array, values] = makeUp(node, shape, rows, at);
    feeds[name] = array;
    return { ...common, shape, isMadeUp: true, origin: `Made up: ${values}` };
  });
  return { feeds, inputs };
}
