// Decides which of a model's inputs each of the visitor's arrays is for.
import type { Graph, GraphNode, Tensor } from 'strew';
import { unreadableIn } from '../shared/arrays.js';
import { formatFew, formatShape } from '../shared/format.js';
import { fitsShape, isFloat, labelOf, type Reader, type Stored, type Wishes } from './feeds.js';

interface Offer extends Stored {
  array: Tensor;
}

const fits = ({ array }: Offer, input: GraphNode): boolean =>
  isFloat(array) === isFloat(input) && fitsShape(array, input);

const typeOf = ({ dtype, shape }: GraphNode | Tensor): string => `${dtype} ${formatShape(shape)}`;

const numberOf = ({ member }: Offer): number => Number(member.match(/[_-](\d+)$/)?.[1]);

const isOutput = ({ member }: Offer): boolean => /^out(put|\d|_)/.test(member);

/** The ways to pair an array with the input at a place, surest first. */
function rulesFor(graph: Graph, offers: Offer[], held: Map<string, Stored>) {
  const isNamed = (input: GraphNode, name: string): boolean =>
    graph.has(name) && graph.node(name).name === input.name;
  const suits = (offer: Offer, input: GraphNode): boolean =>
    !isOutput(offer) && !/^input_?\d/.test(offer.member) && fits(offer, input);
  const isWholeSet = offers.length >= graph.inputs.length;
  const firstNumber = isWholeSet && !offers.some((offer) => numberOf(offer) === 0) ? 1 : 0;
  const rules: ((offer: Offer, input: GraphNode, at: number) => boolean)[] = [
    ({ member }, input) => isNamed(input, member),
    ({ member }, _, at) => new RegExp(`^(input|arr)_?${at}$`).test(member),
    ({ member }, _, at) => new RegExp(`^input_?${at}\\D`).test(member),
    ({ member }, input) => isNamed(input, member.replace(/[_-]?\d+$/, '')),
    ({ member }, input) => held.get(input.name)?.member === member,
    (offer, input, at) => suits(offer, input) && numberOf(offer) === firstNumber + at,
    (offer, input) => suits(offer, input) && (isWholeSet || !held.has(input.name)),
    suits,
    () => graph.inputs.length === 1 && offers.length === 1,
  ];
  return rules;
}

/** Why the arrays that are `left` found no input. */
function notesOnLeft(left: Offer[], inputs: GraphNode[]): string[] {
  const misfits = left.filter(
    (offer) => !isOutput(offer) && !inputs.some((input) => fits(offer, input)),
  );
  const spare = left.filter((offer) => !misfits.includes(offer)).map(labelOf);
  const given = misfits.map((offer) => `${labelOf(offer)} (${typeOf(offer.array)})`);
  const taken = formatFew(inputs.map((input) => `${input.name} (${typeOf(input)})`)) || 'none';
  return [
    given.length > 0 && `No input fits ${formatFew(given)}. The model takes ${taken}.`,
    spare.length > 0 &&
      `Not used: ${formatFew(spare)}. Name a file after the input that it is for.`,
  ].filter((note) => note !== false);
}

/** Gives the wishes with the arrays of `files` among them, and notes on what was not used or kept. */
export function assign(graph: Graph, files: File[], read: Reader, earlier: Wishes) {
  const inputs = graph.inputs.map((name) => graph.node(name));
  const offers: Offer[] = [];
  const unreadable: string[] = [];
  for (const file of files) {
    const arrays = read(file);
    for (const [member, array] of Object.entries(arrays)) offers.push({ file, member, array });
    for (const member of unreadableIn(arrays)) unreadable.push(labelOf({ file, member }));
  }
  const held = new Map<string, Stored>();
  for (const [name, wish] of earlier) if ('stored' in wish) held.set(name, wish.stored);

  const found: Wishes = new Map();
  const left = new Set(offers);
  const notes: string[] = [];
  for (const rule of rulesFor(graph, offers, held)) {
    for (const [at, input] of inputs.entries()) {
      const match = [...left].find((offer) => rule(offer, input, at));
      if (match === undefined || found.has(input.name)) continue;
      found.set(input.name, { stored: { file: match.file, member: match.member } });
      left.delete(match);
      const old = held.get(input.name);
      if (old && labelOf(old) !== labelOf(match)) {
        notes.push(`${labelOf(match)} replaced ${labelOf(old)} as ${input.name}.`);
      }
    }
  }
  notes.push(...notesOnLeft([...left], inputs));
  if (unreadable.length > 0) notes.push(`Not numbers, so not used: ${formatFew(unreadable)}.`);
  const wishes: Wishes = new Map([...earlier, ...found]);
  return { wishes, notes };
}
