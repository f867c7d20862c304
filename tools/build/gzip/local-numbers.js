// The numbers of locals are a third of the compressed code, and any will do. These are chosen so
// that each function repeats as much as it can of those near it. No instruction changes.
import { writeCode } from './wasm-code.js';

/** @typedef {import('./wasm-code.js').Code} Code */

/** Each type's locals start at its own number, whatever other locals a function has. */
const FIRST_NUMBERS = new Map([
  [0x7f, 0], // i32
  [0x7b, 32], // v128
  [0x7e, 48], // i64
  [0x7d, 56], // f32
  [0x7c, 60], // f64
]);
const SPARE_LOCALS = 2;
const ONE_BYTE_NUMBERS = 128;
const GRAM_BYTES = [3, 4, 6];
const LONGEST_GRAM = Math.max(...GRAM_BYTES);
const WINDOW_BYTES = 31_000;
const HASH_BITS = 20;

/**
 * The same function, with its locals spread out by type, and a few unused ones to choose from.
 * @param {Code} code
 * @returns {Code}
 */
function spreadOut(code) {
  const { parameters } = code;
  const types = code.types.slice(0, parameters);
  const numbers = code.types.map((_, local) => local);
  for (const [type, first] of FIRST_NUMBERS) {
    if (!code.types.includes(type, parameters)) continue;
    while (types.length < first)
      types.push(types.length > parameters ? types[types.length - 1] : 0x7f);
    code.types.forEach((own, local) => {
      if (local >= parameters && own === type) numbers[local] = types.push(type) - 1;
    });
    types.push(...new Array(SPARE_LOCALS).fill(type));
  }
  const isComplete = code.types.every((type) => FIRST_NUMBERS.has(type));
  if (!isComplete || types.length > ONE_BYTE_NUMBERS) return code;
  const parts = code.parts.map((part) => (typeof part === 'number' ? numbers[part] : part));
  return { parameters, types, parts };
}

/** Counts the different runs of bytes in a stretch of text. The fewer, the better it compresses. */
class Grams {
  distinct = 0;
  counts = new Int32Array(1 << HASH_BITS);

  /** @param {Uint8Array} text */
  constructor(text) {
    this.text = text;
  }

  /**
   * Adds or removes those that start at a position.
   * @param {number} position
   * @param {1 | -1} step
   */
  count(position, step) {
    let hash = 1;
    let length = 0;
    for (const wanted of GRAM_BYTES) {
      for (; length < wanted; length++) {
        hash = Math.imul(hash ^ (hash >>> 15) ^ this.text[position + length], 0x9e3779b1);
      }
      const slot = hash >>> (32 - HASH_BITS);
      this.counts[slot] += step;
      if (this.counts[slot] === (step > 0 ? 1 : 0)) this.distinct += step;
    }
  }
}

/**
 * Swaps the numbers of two locals of one type, wherever that leaves fewer different grams.
 * @param {Grams} grams
 * @param {Code} code
 * @param {number[][]} uses For each local, the positions of its number in the text.
 */
function swapLocals(grams, { parameters, types }, uses) {
  /** @param {number[]} positions */
  const reach = (positions) =>
    positions.flatMap((at) => Array.from({ length: LONGEST_GRAM }, (_, back) => at - back));
  const touched = uses.map((positions) => [...new Set(reach(positions))]);
  /**
   * @param {number} a
   * @param {number} b
   * @param {number[]} starts
   */
  function swap(a, b, starts) {
    for (const start of starts) grams.count(start, -1);
    [uses[a], uses[b], touched[a], touched[b]] = [uses[b], uses[a], touched[b], touched[a]];
    for (const at of uses[a]) grams.text[at] = a;
    for (const at of uses[b]) grams.text[at] = b;
    for (const start of starts) grams.count(start, 1);
  }
  for (let a = parameters; a < types.length; a++) {
    for (let b = a + 1; b < types.length && types[b] === types[a]; b++) {
      const starts = [...new Set(touched[a].concat(touched[b]))];
      const before = grams.distinct;
      swap(a, b, starts);
      if (grams.distinct >= before) swap(a, b, starts);
    }
  }
}

/**
 * The bytes of the functions, renumbered.
 * @param {Code[]} original
 */
export function withRepeatingLocals(original) {
  let end = LONGEST_GRAM;
  const functions = original.map(spreadOut).map((code) => {
    const start = end;
    const uses = code.types.map(() => /** @type {number[]} */ ([]));
    const bytes = writeCode(code, (local, position) => uses[local].push(start + position));
    end += bytes.length;
    return { code, uses, bytes, start, end };
  });
  const margin = Buffer.alloc(LONGEST_GRAM);
  const text = Buffer.concat([margin, ...functions.map(({ bytes }) => bytes), margin]);
  // Once the functions after it have their numbers, a function can suit those too.
  for (const ahead of [0, 0, WINDOW_BYTES / 2]) {
    const grams = new Grams(text);
    let [oldest, next] = [0, 0];
    for (const { code, uses, start, end: own } of functions) {
      while (next < Math.min(own + ahead, end)) grams.count(next++, 1);
      while (oldest < start - WINDOW_BYTES) grams.count(oldest++, -1);
      if (code.types.length <= ONE_BYTE_NUMBERS) swapLocals(grams, code, uses);
    }
  }
  return functions.map(({ start, end }) => text.subarray(start, end));
}
