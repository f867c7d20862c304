// Sorts dropped files into a model, its weights and its inputs, which may come in any order.
import { isArrays, isModel, notOpened } from '../shared/files.js';
import { formatFew } from '../shared/format.js';
import { type Model, ownModel } from './models.js';

const isWeights = ({ name }: File): boolean => /[._](data|bin|weights?)$/i.test(name);

/** `tell` gets a word on the files that were not opened, or an empty one. */
export function createIntake(tell: (notice: string) => void) {
  /** Weights that came before their model, and any inputs that came with them. */
  let early: File[] = [];
  const filesOf = new WeakMap<Model, File[]>();
  /** The models that no further file would change: they loaded, or are themselves at fault. */
  const finished = new WeakSet<Model>();

  function forget(): void {
    early = [];
    tell('');
  }

  function open(file: File, files: File[], earlier?: Model) {
    const rest = files.filter((other) => other !== file && !isModel(other));
    const weights = rest.filter((other) => !isArrays(other));
    const model = ownModel(file, weights, earlier);
    forget();
    filesOf.set(model, [file, ...rest]);
    // Of two files with one name, the later counts.
    const offered = new Map(rest.filter(isArrays).map((each) => [each.name, each]));
    return { model, offered: [...offered.values()] };
  }

  return {
    forget,

    /** What to show now, in place of the `chosen` model. */
    take(dropped: File[], chosen: Model): { model: Model; offered: File[] } | undefined {
      const [first, ...spare] = dropped.filter(isModel);
      if (first) {
        const opened = open(first, [...early, ...dropped]);
        tell(notOpened(spare, 'This part shows one model at a time.'));
        return opened;
      }
      const files = filesOf.get(chosen) ?? [];
      const [own] = files;
      if (own && !finished.has(chosen)) return open(own, [...files, ...dropped], chosen);
      if (dropped.every(isArrays)) return { model: chosen, offered: dropped };

      const weights = files.slice(1).filter((file) => !isArrays(file));
      if (dropped.some(({ name }) => weights.some((file) => file.name === name))) {
        const opened = open(own, [...weights, ...dropped], chosen);
        // They may also be for another model of the same name, which is yet to come.
        early = dropped;
        return opened;
      }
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

    /** Hears that `model` wants no more weights. */
    finish(model: Model): void {
      finished.add(model);
    },
  };
}
