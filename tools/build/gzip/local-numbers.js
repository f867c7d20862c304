// The numbers of locals are a third of the compressed code, and any will do. These are chosen so
// that each function repeats as much as it can of those near it. No instruction changes.
import { liveRanges, overlapping } from './live-ranges.js';
import { writeCode } from './wasm-code.js';

/** @typedef {import('./wasm-code.js').Code} Code */
/** @typedef {import('./live-ranges.js').Range} Range */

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
/** Once the functions after it have their numbers, a function can look `ahead` to suit those too. */
const PASSES = [
  { ahead: 0, isWhole: true },
  { ahead: 0, isWhole: false },
  { ahead: 0, isWhole: false },
  { ahead: WINDOW_BYTES / 2, isWhole: false },
];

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
  const accesses = code.accesses.map((access) => ({ ...access, local: numbers[access.local] }));
  return { parameters, types, parts, accesses };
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
 * Trades the numbers of two locals of one type, wherever that leaves fewer different grams.
 * @param {Grams} grams
 * @param {{ code: Code, ranges: Range[][], positions: number[] }} subject With the position of each
 *   access's number in the text.
 * @param {boolean} isWhole Whether all the ranges of two locals go together.
 */
function tradeNumbers(grams, { code: { parameters, types }, ranges, positions }, isWhole) {
  /**
   * @param {Range[]} set
   * @param {number} a
   * @param {number} b
   */
  function tryTrade(set, a, b) {
    // A parameter arrives under its own number.
    if (a < parameters && set.some(({ first }) => first < 0)) return;
    const places = set.flatMap(({ accesses }) => accesses.map((at) => positions[at]));
    /** @type {number[]} */
    const starts = [];
    for (const place of places.sort((x, y) => x - y)) {
      const next = (starts.at(-1) ?? -1) + 1;
      for (let at = Math.max(next, place - LONGEST_GRAM + 1); at <= place; at++) starts.push(at);
    }
    const trade = () => {
      for (const start of starts) grams.count(start, -1);
      for (const place of places) grams.text[place] ^= a ^ b;
      for (const start of starts) grams.count(start, 1);
    };
    const before = grams.distinct;
    trade();
    if (grams.distinct >= before) return trade();
    /** @type {(kept: Range[], other: Range[]) => Range[]} */
    const after = (kept, other) => [
      ...kept.filter((range) => !set.includes(range)),
      ...other.filter((range) => set.includes(range)),
    ];
    [ranges[a], ranges[b]] = [after(ranges[a], ranges[b]), after(ranges[b], ranges[a])];
  }
  for (let a = 0; a < types.length; a++) {
    for (let b = a + 1; b < types.length; b++) {
      if (types[a] !== types[b] || ranges[a].length + ranges[b].length === 0) continue;
      const both = ranges[a].concat(ranges[b]);
      for (const set of isWhole ? [both] : overlapping(both)) tryTrade(set, a, b);
    }
  }
}

/**
 * The bytes of the functions, renumbered.
 * @param {Code[]} original
 */
export function withRepeatingLocals(original) {
  let total = LONGEST_GRAM;
  const functions = original.map(spreadOut).map((code) => {
    /** @type {number[]} */
    const offsets = [];
    const bytes = writeCode(code, offsets);
    const start = total;
    total += bytes.length;
    const positions = offsets.map((offset) => start + offset);
    return { code, ranges: liveRanges(code), positions, bytes, start, end: total };
  });
  const margin = Buffer.alloc(LONGEST_GRAM);
  const text = Buffer.concat([margin, ...functions.map(({ bytes }) => bytes), margin]);
  for (const { ahead, isWhole } of PASSES) {
    const grams = new Grams(text);
    let [oldest, next] = [0, 0];
    for (const subject of functions) {
      while (next < Math.min(subject.end + ahead, total)) grams.count(next++, 1);
      while (oldest < subject.start - WINDOW_BYTES) grams.count(oldest++, -1);
      if (subject.code.types.length <= ONE_BYTE_NUMBERS) tradeNumbers(grams, subject, isWhole);
    }
  }
  return functions.map(({ start, end }) => text.subarray(start, end));
}
