// Decides which of a model's inputs each of the visitor's arrays is for.
import type { Graph, GraphNode, Tensor } from 'strew';
import { unreadableIn } from '../shared/arrays.js';
import { formatFew, formatShape } from '../shared/format.js';
import {
  fitsShape,
  isFloat,
  isSameArray,
  labelOf,
  type Reader,
  type Stored,
  type Wishes,
} from './feeds.js';

interface Offer extends Stored {
  array: Tensor;
}

const fits = ({ array }: Offer, input: GraphNode): boolean =>
  isFloat(array) === isFloat(input) && fitsShape(array, input);

const storedOf = ({ file, member }: Offer): Stored => ({ file, member });

const typeOf = ({ dtype, shape }: GraphNode | Tensor): string => `${dtype} ${formatShape(shape)}`;

const numberOf = ({ member }: Offer): number => Number(member.match(/[_-](\d+)$/)?.[1]);

const isOutput = ({ member }: Offer): boolean => /^out(put|\d|_)/.test(member);

const placeOf = ({ member }: Offer): number => Number(member.match(/^(?:input|arr)_?(\d+)/)?.[1]);

const wordsOf = (name: string): string[] => name.toLowerCase().match(/[a-z]{2,}/g) ?? [];

/** As `tokens` does with `token_ids`, and `mask` with `attention_mask`. */
function sharesWord(member: string, input: GraphNode): boolean {
  const stems = (name: string): string[] => wordsOf(name).map((word) => word.replace(/s$/, ''));
  return stems(member).some((stem) => stem !== 'input' && stems(input.name).includes(stem));
}

type Rule = (offer: Offer, input: GraphNode, at: number) => boolean;

/** The ways to pair an array with the input at a place, surest first. All but the first guess. */
function rulesFor(graph: Graph, offers: Offer[], held: Map<string, Stored>): Rule[] {
  const isNamed = (input: GraphNode, name: string): boolean =>
    graph.has(name) && graph.node(name).name === input.name;
  const suits = (offer: Offer, input: GraphNode): boolean =>
    !isOutput(offer) && !/^input_?\d/.test(offer.member) && fits(offer, input);
  const count = graph.inputs.length;
  const isWholeSet = offers.length >= count;
  /** Files are numbered from 1 if none has 0, and they would otherwise run past the last input. */
  const firstOf = (numbers: number[]): number =>
    Number(!numbers.includes(0) && numbers.includes(count));
  const [firstPlace, firstNumber] = [placeOf, numberOf].map((of) => firstOf(offers.map(of)));
  const hasPlace: Rule = (offer, _, at) => placeOf(offer) === firstPlace + at;
  return [
    ({ member }, input) => isNamed(input, member),
    (offer, input, at) => hasPlace(offer, input, at) && /^[a-z]+_?\d+$/.test(offer.member),
    hasPlace,
    ({ member }, input) => isNamed(input, member.replace(/[_-]?\d+$/, '')),
    ({ member }, input) => held.get(input.name)?.member === member,
    (offer, input) => suits(offer, input) && sharesWord(offer.member, input),
    (offer, input, at) => suits(offer, input) && numberOf(offer) === firstNumber + at,
    (offer, input) => suits(offer, input) && (isWholeSet || !held.has(input.name)),
    suits,
    () => count === 1 && offers.length === 1,
  ];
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
      `Not used: ${formatFew(spare)}. To use one, choose it from an input’s menu.`,
  ].filter((note) => note !== false);
}

/** Gives the arrays of `files`, the wishes with those among them, and notes on what was not used. */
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
  for (const [rank, rule] of rulesFor(graph, offers, held).entries()) {
    for (const [at, input] of inputs.entries()) {
      const match = [...left].find((offer) => rule(offer, input, at));
      if (match === undefined || found.has(input.name)) continue;
      const isGuess = rank > 0 && inputs.length > 1;
      found.set(input.name, { stored: storedOf(match), isGuess });
      left.delete(match);
      const old = held.get(input.name);
      if (old && !isSameArray(old, match)) {
        notes.push(`${labelOf(match)} replaced ${labelOf(old)} as ${input.name}.`);
      }
    }
  }
  notes.push(...notesOnLeft([...left], inputs));
  if (unreadable.length > 0) notes.push(`Not numbers, so not used: ${formatFew(unreadable)}.`);
  const wishes: Wishes = new Map([...earlier, ...found]);
  return { arrays: offers.map(storedOf), wishes, notes };
}
