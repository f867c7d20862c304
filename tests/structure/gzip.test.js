// The rewriting of the wasm for gzip must leave what it computes alone.
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { withRepeatingLocals } from '../../tools/build/gzip/local-numbers.js';
import { readModule, withSize } from '../../tools/build/gzip/wasm-code.js';

const [I32, EMPTY, END] = [0x7f, 0x40, 0x0b];
const LOCALS = 6;
const get = (local) => [0x20, local];
const constant = (value) => [0x41, value];

// Every read goes into a running hash in the global, which also decides the branches.
const hashOf = (value) => [0x23, 0, ...constant(31), 0x6c, ...value, 0x6a, 0x24, 0];
const isOdd = [0x23, 0, ...constant(2), 0x76, ...constant(1), 0x71];
// The second global counts down the repeats of all loops.
const mayRepeat = [0x23, 1, ...constant(1), 0x6b, 0x24, 1, 0x23, 1, ...constant(0), 0x4a];

const local = fc.integer({ min: 0, max: LOCALS - 1 });
const { body } = fc.letrec((tie) => ({
  body: fc.array(tie('statement'), { maxLength: 6 }).map((statements) => statements.flat()),
  statement: fc.oneof(
    { maxDepth: 4, depthSize: 'small' },
    { weight: 4, arbitrary: local.map((at) => hashOf(get(at))) },
    { weight: 4, arbitrary: local.map((at) => [...hashOf(constant(7)), 0x23, 0, 0x21, at]) },
    fc.tuple(tie('body'), tie('body')).map(([a, b]) => [...isOdd, 4, EMPTY, ...a, 5, ...b, END]),
    fc
      .tuple(tie('body'), tie('body'))
      .map(([a, b]) => [2, EMPTY, ...a, ...isOdd, 0x0d, 0, ...b, END]),
    tie('body').map((a) => [3, EMPTY, ...a, ...mayRepeat, ...isOdd, 0x71, 0x0d, 0, END]),
    fc
      .tuple(tie('body'), tie('body'), tie('body'))
      .map(([a, b, c]) => [6, EMPTY, ...a, ...isOdd, 4, EMPTY, 8, 0, END, ...b, 0x19, ...c, END]),
  ),
}));

/** Exports a function of two numbers for each body. */
function moduleOf(bodies) {
  const section = (id, entries) => [id, ...withSize([entries.length, ...entries.flat()])];
  const global = [I32, 1, ...constant(0), END];
  const code = (instructions) => [
    1,
    LOCALS - 2,
    I32,
    ...constant(40),
    0x24,
    1,
    ...instructions,
    0x23,
    0,
    END,
  ];
  return Buffer.from([
    ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    ...section(1, [
      [0x60, 2, I32, I32, 1, I32],
      [0x60, 0, 0],
    ]),
    ...section(
      3,
      bodies.map(() => [0]),
    ),
    ...section(13, [[0, 1]]),
    ...section(6, [global, global]),
    ...section(
      7,
      bodies.map((_, at) => [1, 97 + at, 0, at]),
    ),
    ...section(
      10,
      bodies.map((instructions) => withSize(code(instructions))),
    ),
  ]);
}

function resultsOf(wasm) {
  const functions = Object.values(new WebAssembly.Instance(new WebAssembly.Module(wasm)).exports);
  return [1, 22, 333, 4444].flatMap((x) => functions.map((run) => run(x, 5 * x)));
}

test('functions compute the same with their locals renumbered', () => {
  let changed = 0;
  fc.assert(
    fc.property(fc.array(body, { minLength: 10, maxLength: 10 }), (bodies) => {
      const original = moduleOf(bodies);
      const { functions, withBodies } = readModule(original);
      const renumbered = withRepeatingLocals(functions);
      expect(resultsOf(withBodies(renumbered))).toEqual(resultsOf(original));
      const numbers = (wasm) =>
        readModule(wasm).functions.map(({ accesses }) => accesses.map(({ local }) => local));
      if (String(numbers(withBodies(renumbered))) !== String(numbers(original))) changed++;
    }),
    { seed: 1, numRuns: 20 },
  );
  expect(changed).toBeGreaterThan(15);
});
