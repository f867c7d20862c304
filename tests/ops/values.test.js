import * as strew from 'strew';
import { reference } from '../reference/index.js';
import { INDEXING_OPS, OPS } from '../support/calls.js';
import { wasmDevice } from '../support/device.js';
import { matchesReference, repeatsExactly } from '../support/properties.js';

beforeAll(() => strew.init());

test('every op of the reference has a generator of calls', () => {
  expect(OPS.toSorted()).toEqual(Object.keys(reference).sort());
});

describe.each(OPS)('%s', (op) => {
  const effort = INDEXING_OPS.includes(op) ? 4 : 1;

  test('matches the reference on small inputs', () =>
    matchesReference(strew, wasmDevice, op, { runs: 100 * effort }));

  test('matches the reference on large inputs', () =>
    matchesReference(strew, wasmDevice, op, { runs: 8 * effort, elements: 20_000 }));
});

test.each(INDEXING_OPS)('%s gives the same bits on each use of an index tensor', (op) =>
  repeatsExactly(strew, wasmDevice, op, { runs: 24, elements: 20_000 }),
);
