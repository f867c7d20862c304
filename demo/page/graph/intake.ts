// Sorts dropped files into a model, its weights and its inputs, which may come in any order.
import { isArrays, isModel, notOpened } from '../shared/files.js';
import { formatFew } from '../shared/format.js';
import { type Model, ownModel } from './models.js';

const isWeights = ({ name }: File): boolean => /[._](data|bin|weights?)$/i.test(name);

/** `tell` gets a word on the files that were not opened, or an empty one. */
export function createIntake(tell: (notice: string) => void) {
  /** A model that is loading or has asked for its weights, and so takes the drops that follow. */
  let unfinished: Model | undefined;
  /** Weights that came before their model, and any inputs that came with them. */
  let early: File[] = [];
  const filesOf = new WeakMap<Model, File[]>();

  function forget(): void {
    unfinished = undefined;
    early = [];
    tell('');
  }

  function open(file: File, files: File[]) {
    const rest = files.filter((other) => other !== file && !isModel(other));
    const model = ownModel(
      file,
      rest.filter((other) => !isArrays(other)),
    );
    forget();
    unfinished = model;
    filesOf.set(model, [file, ...rest]);
    // Of two files with one name, the later counts.
    const offered = new Map(rest.filter(isArrays).map((each) => [each.name, each]));
    return { model, offered: [...offered.values()] };
  }

  return {
    forget,

    /** What to show now. Without a `model`, the arrays are for the one on show. */
    take(dropped: File[]): { model?: Model; offered: File[] } | undefined {
      const [first, ...spare] = dropped.filter(isModel);
      if (first) {
        const opened = open(first, [...early, ...dropped]);
        tell(notOpened(spare, 'This part shows one model at a time.'));
        return opened;
      }
      const waiting = unfinished && filesOf.get(unfinished);
      if (waiting) return open(waiting[0], [...waiting, ...dropped]);
      if (dropped.every(isArrays)) return { offered: dropped };
      // A model may go by any name.
      const unknown = dropped.find((file) => !isArrays(file) && !isWeights(file));
      if (unknown) return open(unknown, [...early, ...dropped]);
      early.push(...dropped);
      const names = new Set(early.filter(isWeights).map(({ name }) => name));
      tell(
        `Holding ${formatFew([...names])} as a model’s weights. Drop or open its .onnx file too.`,
      );
      return undefined;
    },

    /** Hears how the load of `model` ended. */
    settle(model: Model, lacksWeights: boolean): void {
      if (lacksWeights) unfinished = model;
      else if (model === unfinished) unfinished = undefined;
    },
  };
}
