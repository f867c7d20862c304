// The visitor's own files, from a part's button or dropped anywhere on the page.
import { find, heightInView } from './dom.js';
import { formatFew } from './format.js';

type Taker = (files: File[]) => void;

const takers = new Map<Element, Taker>();
/** Files that were dropped before their part had started. */
const early = new Map<Element, File[]>();

/** Gives `take` the files of the part's button, and those that are dropped for it. */
export function acceptFiles(part: Element, take: Taker): void {
  const input = find<HTMLInputElement>(part, 'input[type=file]');
  input.addEventListener('change', () => {
    const files = [...(input.files ?? [])];
    // So that choosing the same file again counts as a change.
    input.value = '';
    if (files.length > 0) take(files);
  });
  takers.set(part, take);
  const waiting = early.get(part);
  if (waiting) take(waiting);
}

/** `partFor` says which part takes the files that were dropped on `target`. */
export function listenForDrops(partFor: (files: File[], target: Node) => Element): void {
  const { classList } = document.body;
  addEventListener('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    classList.add('dropping');
  });
  addEventListener('dragleave', () => classList.remove('dropping'));
  addEventListener('drop', (event) => {
    classList.remove('dropping');
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length === 0) return;
    event.preventDefault();
    const target = event.target as Node;
    const part = partFor(files, target);
    const panel = find(part, '.panel');
    if (!panel.contains(target) && heightInView(panel) < innerHeight / 3) part.scrollIntoView();
    const take = takers.get(part);
    if (take) take(files);
    else early.set(part, files);
  });
}

const copies = new WeakMap<File, File>();

/** A file as it was when first read. The browser's own handle dies when the file is saved again. */
export async function copyOf(file: File): Promise<File> {
  let copy = copies.get(file);
  if (copy === undefined) {
    // As a stream, a large file neither holds up the page nor has to fit in its memory.
    const bytes = await new Response(file.stream()).blob().catch(() => {
      const causes = 'It may be a folder, or too large, or have changed since it was chosen.';
      throw new Error(`${file.name} could not be read. ${causes}`);
    });
    copy = new File([bytes], file.name);
    copies.set(file, copy);
  }
  return copy;
}

/** The file in which PyTorch puts a model's weights is named after the model. */
export const isOfModel = ({ name }: File): boolean => /\.(onnx|tflite)/i.test(name);

export const isModel = ({ name }: File): boolean => /\.(onnx|tflite)$/i.test(name);

export const isArrays = ({ name }: File): boolean => /\.np[yz]$/i.test(name);

export const isTable = ({ name }: File): boolean => /\.(csv|tsv|tab|txt)$/i.test(name);

/** A word on the `files` of a drop that were passed over, if there are any. */
export const notOpened = (files: File[], reason: string): string =>
  files.length > 0 ? `Not opened: ${formatFew(files.map(({ name }) => name))}. ${reason}` : '';
