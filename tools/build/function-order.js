// gzip finds repeats only within 32 KB, so a module whose similar functions lie together downloads
// 5% smaller.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { capture } from '../commands.js';
import { configure } from './wasm.js';

const CODE_SECTION = 10;
const GRAM_BYTES = 5;
const WINDOW_BYTES = 31_500;
/** The linker gives these one-byte numbers to the functions that are called most. */
const SHORT_NUMBERS = 128;
const FEATURES = `simd exception-handling bulk-memory sign-ext nontrapping-float-to-int
  mutable-globals multivalue reference-types`.split(/\s+/);
/** Without these, Binaryen writes the same code with more locals. */
const LEVELS = ['--optimize-level=2', '--shrink-level=2'];

/** @param {Buffer} wasm */
function bodiesOf(wasm) {
  let at = 8;
  function number() {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      value |= (wasm[at] & 127) << shift;
      if (wasm[at++] < 128) return value;
    }
  }
  function sized() {
    const size = number();
    at += size;
    return wasm.subarray(at - size, at);
  }
  while (wasm[at++] !== CODE_SECTION) sized();
  number();
  return Array.from({ length: number() }, sized);
}

/**
 * Takes each time the body that has most in common with the latest ones. The first `kept` stay first.
 * @param {Buffer[]} bodies
 * @param {number} kept
 */
function similarityOrder(bodies, kept) {
  /** @type {Map<string, { holders: number[], inWindow: number }>} */
  const grams = new Map();
  const gramsOf = bodies.map((body, holder) => {
    const own = new Set();
    for (let at = GRAM_BYTES; at <= body.length; at++) {
      own.add(body.toString('latin1', at - GRAM_BYTES, at));
    }
    return [...own].map((text) => {
      const gram = grams.get(text) ?? { holders: [], inWindow: 0 };
      grams.set(text, gram);
      gram.holders.push(holder);
      return gram;
    });
  });
  // A gram that many functions hold is likely to be in any window.
  /** @param {{ holders: number[] }} gram */
  const weightOf = ({ holders }) => (holders.length > 1 ? holders.length ** -0.25 : 0);
  const possible = gramsOf.map((own) => own.reduce((sum, gram) => sum + weightOf(gram), 1));
  const shares = new Float64Array(bodies.length);
  let windowBytes = 0;
  /**
   * @param {number} body
   * @param {1 | -1} step Whether it enters the window or leaves it.
   */
  function slide(body, step) {
    windowBytes += step * bodies[body].length;
    for (const gram of gramsOf[body]) {
      gram.inWindow += step;
      if (gram.inWindow !== (step > 0 ? 1 : 0)) continue;
      const change = step * weightOf(gram);
      for (const holder of gram.holders) shares[holder] += change / possible[holder];
    }
  }

  /** @type {number[]} */
  const order = [];
  for (let oldest = 0; order.length < bodies.length; ) {
    const candidates = order.length < kept ? shares.subarray(0, kept) : shares;
    const next = candidates.indexOf(Math.max(...candidates));
    order.push(next);
    shares[next] = Number.NEGATIVE_INFINITY;
    slide(next, 1);
    while (windowBytes > WINDOW_BYTES) slide(order[oldest++], -1);
  }
  return order;
}

/**
 * @param {number} value
 * @returns {number[]}
 */
const leb128 = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...leb128(value >> 7)]);

/** @param {number[]} bytes */
const withSize = (bytes) => [...leb128(bytes.length), ...bytes];

/** @param {string} text */
const spelled = (text) => withSize([...Buffer.from(text)]);

/**
 * Copies a module, with its functions in that order. Binaryen moves them, by names given here.
 * @param {string} source
 * @param {string} target
 */
export async function copyInGzipOrder(source, target) {
  const { home, env } = await configure();
  const binaryen = capture(join(home, 'em-config'), ['BINARYEN_ROOT'], { env }).trim();
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  /** @param {string[]} args */
  const optimise = (...args) =>
    capture(join(binaryen, 'bin/wasm-opt'), [...args, ...features, ...LEVELS, '-o', target], {
      env,
    });
  // Locals that are numbered afresh repeat more often.
  optimise(source, '--simplify-locals-notee', '--coalesce-locals', '--reorder-locals', '--vacuum');

  const wasm = readFileSync(target);
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(wasm));
  const first = imports.filter(({ kind }) => kind === 'function').length;
  const order = similarityOrder(bodiesOf(wasm), SHORT_NUMBERS - first);
  const names = order.flatMap((_, body) => [
    ...leb128(first + body),
    ...spelled(`f${String(order.indexOf(body)).padStart(6, '0')}`),
  ]);
  const section = [...spelled('name'), 1, ...withSize([...leb128(order.length), ...names])];
  writeFileSync(target, Buffer.concat([wasm, Buffer.from([0, ...withSize(section)])]));
  optimise(target, '--reorder-functions-by-name', '--strip-debug', '--strip-target-features');
}
