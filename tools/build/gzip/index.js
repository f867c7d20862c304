// Rewrites the wasm so that it compresses better. Only the numbers of functions and locals change.
import { readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { capture } from '../../commands.js';
import { filesUnder } from '../../files.js';
import { root } from '../../paths.js';
import { configure, wasmDir } from '../wasm.js';
import { similarityOrder } from './function-order.js';
import { withRepeatingLocals } from './local-numbers.js';
import { leb128, readModule, withSize, writeCode } from './wasm-code.js';

/** The linker gives these one-byte numbers to the functions that are called most. */
const SHORT_NUMBERS = 128;
const FEATURES = `simd exception-handling bulk-memory sign-ext nontrapping-float-to-int
  mutable-globals multivalue reference-types`.split(/\s+/);
/** Without these, Binaryen writes the same code with more locals. */
const LEVELS = ['--optimize-level=2', '--shrink-level=2'];
/** The order is greedy, so luck moves its size by up to 1 KB. The best of these is taken. */
const GRAM_BYTES = [5, 6, 7];

/** @param {string} text */
const spelled = (text) => withSize(Buffer.from(text));

/**
 * A local will get another number, so only its type says what it may resemble.
 * @param {import('./wasm-code.js').Code} code
 * @param {number} local
 */
const blurred = ({ parameters, types }, local) => (local < parameters ? local : types[local]);

/**
 * The module with names for its functions, which sort in the order that they should have.
 * @param {Buffer} wasm
 * @param {number} gramBytes
 */
function withSortedNames(wasm, gramBytes) {
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(wasm));
  const first = imports.filter(({ kind }) => kind === 'function').length;
  const bodies = readModule(wasm).functions.map((code) =>
    writeCode({
      ...code,
      parts: code.parts.map((part) => (typeof part === 'number' ? blurred(code, part) : part)),
    }),
  );
  const order = similarityOrder(bodies, SHORT_NUMBERS - first, gramBytes);
  const names = order.flatMap((_, body) => [
    ...leb128(first + body),
    ...spelled(`f${String(order.indexOf(body)).padStart(6, '0')}`),
  ]);
  const section = [...spelled('name'), 1, ...withSize([...leb128(order.length), ...names])];
  return Buffer.concat([wasm, Buffer.from([0, ...withSize(section)])]);
}

/**
 * @param {string} source
 * @param {string} target
 */
async function rewrite(source, target) {
  const { home, env } = await configure();
  const binaryen = capture(join(home, 'em-config'), ['BINARYEN_ROOT'], { env }).trim();
  const options = [...FEATURES.map((feature) => `--enable-${feature}`), ...LEVELS, '-o', target];
  /** @param {string[]} args */
  const optimise = (...args) =>
    capture(join(binaryen, 'bin/wasm-opt'), [...args, ...options], { env });
  optimise(source, '--simplify-locals-notee', '--coalesce-locals', '--reorder-locals', '--vacuum');
  const unordered = readFileSync(target);
  const candidates = GRAM_BYTES.map((gramBytes) => {
    writeFileSync(target, withSortedNames(unordered, gramBytes));
    optimise(target, '--reorder-functions-by-name', '--strip-debug', '--strip-target-features');
    const { functions, withBodies } = readModule(readFileSync(target));
    return withBodies(withRepeatingLocals(functions));
  });
  const sizes = candidates.map((wasm) => gzipSync(wasm, { level: 9 }).length);
  writeFileSync(target, candidates[sizes.indexOf(Math.min(...sizes))]);
}

/** The path of the rewritten strew.wasm, which is made again only if it is out of date. */
export async function compressibleWasm() {
  const [source, draft, target] = ['', '-draft', '-small'].map((suffix) =>
    join(wasmDir, `strew${suffix}.wasm`),
  );
  /** @param {string} file */
  const timeOf = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const inputs = [source, ...filesUnder(join(root, 'tools/build/gzip'))];
  if (inputs.some((input) => timeOf(input) >= timeOf(target))) {
    await rewrite(source, draft);
    renameSync(draft, target);
  }
  return target;
}
