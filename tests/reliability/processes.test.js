import { totalmem } from 'node:os';
import { runNode } from '../support/child.js';
import { describeIf } from '../support/describe-if.js';

/** Each script asserts for itself, and prints `ok` at its end. */
async function expectToPass(script, args, flags) {
  expect(await runNode(new URL(script, import.meta.url), args, { flags })).toBe('ok\n');
}

const PATIENCE = 240_000;

describeIf(totalmem() > 6e9, 'it needs 6 GB of memory')('a full heap', () => {
  test.each(['1', '2'])(
    'tensors work above 2 GB, and running out at 4 GB harms none (%s threads)',
    (threads) => expectToPass('./full-heap.js', [threads]),
    PATIENCE,
  );
});

test(
  'a million mixed calls, a tenth of them failing, leave memory flat',
  () => expectToPass('./million-calls.js', [], ['--expose-gc']),
  PATIENCE,
);

test('forgotten tensors are collected', () => expectToPass('./forgotten.js', [], ['--expose-gc']));
