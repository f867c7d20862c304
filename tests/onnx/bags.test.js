// Loops over bags become one embeddingBag, and loops that only look like them do not.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { init } from 'strew';
import { loadOnnx } from 'strew/onnx';
import { assertClose } from '../support/compare.js';
import { expectError, expectNoLeak, toPlain } from '../support/expect.js';
import { bagModel, TABLE, WIDTH } from './bag-loops.js';

beforeAll(() => init());

const ids = [3, 2, 6, 2, 2, 0, 5, -1, 4];
const weights = [1, -2, 0.5, 3, 4, 2, -1, 0.25, 2];
/** With an empty bag, one of padding alone, and a last one that is full or empty. */
const BOUNDS = [
  [0, 3, 3, 5, 9],
  [0, 1, 5, 9, 9],
];

const range = (from, to) => Array.from({ length: to - from }, (_, at) => from + at);
const sum = (values) => values.reduce((a, b) => a + b);
const POOLS = { sum, mean: (all) => sum(all) / all.length, max: (all) => Math.max(...all) };

function pooled(bags, { reduce, hasWeights, blank = 0 }) {
  const value = (at, column) => TABLE.at(ids[at] * WIDTH + column) * (hasWeights ? weights[at] : 1);
  const data = bags.flatMap((bag) =>
    range(0, WIDTH).map((column) =>
      bag.length > 0 ? POOLS[reduce](bag.map((at) => value(at, column))) : blank,
    ),
  );
  return { dtype: 'float32', shape: [bags.length, WIDTH], data };
}

const bagsOf = (bounds, keeps = () => true) =>
  bounds.slice(1).map((end, bag) => range(bounds[bag], end).filter(keeps));

/** Gives the ops that ran. */
function check(options, bounds, expected) {
  let ops;
  expectNoLeak(() => {
    const program = loadOnnx(bagModel(options)).compile();
    const offsets = options.hasLast ? bounds : bounds.slice(0, -1);
    assertClose('y', toPlain(program.run({ ids, offsets, weights }).y), expected);
    ops = program.explain().map(({ op }) => op);
  });
  return ops;
}

describe.each(['legacy', 'dynamo', 'padded'])('the %s form', (form) => {
  const keeps = (at) => form !== 'padded' || ids[at] !== 2;
  const variants = ['sum', 'mean', 'max'].flatMap((reduce) =>
    [false, true].flatMap((hasLast) =>
      [false, true].map((hasWeights) => ({ form, reduce, hasLast, hasWeights, padding: 2 })),
    ),
  );

  test.each(variants)('$reduce, last offset $hasLast, weights $hasWeights', (options) => {
    for (const bounds of BOUNDS) {
      const expected = pooled(bagsOf(bounds, keeps), options);
      for (const sizes of [undefined, [ids.length, options.hasLast ? 5 : 4]]) {
        const ops = check({ ...options, sizes }, bounds, expected);
        expect(ops.filter((op) => /loop|gather|mul|Bag/.test(op))).toEqual(['embeddingBag']);
      }
      // A loop whose counter is wanted too runs as it is written.
      if (form === 'legacy') continue;
      expect(check({ ...options, outputs: ['y', 'counted'] }, bounds, expected)).toContain('loop');
    }
  });
});

describe('a loop that computes something else runs as it is written', () => {
  const bounds = [0, 3, 4, 5, 9];
  const sums = { reduce: 'sum', hasLast: true };
  const everyOther = bagsOf(bounds).map((bag) => bag.filter((_, at) => at % 2 === 0));
  const overlapping = [range(0, 4), range(3, 5), range(4, 9)];
  test.each([
    ['every other id', { form: 'legacy', step: '[2]' }, everyOther],
    ['overlapping bags', { form: 'legacy', reach: '[2]' }, overlapping],
    [
      'another row for an empty bag',
      { form: 'padded', padding: 2, blank: 7 },
      bagsOf(bounds, (at) => ids[at] !== 2),
    ],
    [
      'only the padding',
      { form: 'padded', padding: 2, test: 'Identity' },
      bagsOf(bounds, (at) => ids[at] === 2),
    ],
    ['a negative padding', { form: 'padded', padding: -1 }, bagsOf(bounds, (at) => ids[at] !== -1)],
  ])('%s', (_, changes, bags) => {
    const options = { ...sums, ...changes };
    expect(check(options, bounds, pooled(bags, options))).toContain('loop');
  });

  test('another divisor for the last bag', () => {
    const options = { form: 'dynamo', reduce: 'mean', hasLast: true, divisor: 'n' };
    const expected = pooled(bagsOf(bounds), options);
    expected.data = expected.data.map((x, at) => (at < 3 * WIDTH ? x : (x * 4) / ids.length));
    expect(check(options, bounds, expected)).toContain('loop');
  });
});

test('offsets that PyTorch would refuse are an index error', () => {
  const program = loadOnnx(bagModel({ form: 'legacy', reduce: 'sum' })).compile();
  expectError(() => program.run({ ids, offsets: [1, 3] }), 'index', 'offsets[0]');
  expectError(() => program.run({ ids, offsets: [0, 5, 3] }), 'index', 'offsets[2]');
});
