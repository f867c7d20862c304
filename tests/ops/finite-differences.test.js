import * as strew from 'strew';
import { DIFFERENTIABLE_OPS, INDEXING_OPS } from '../support/calls.js';
import { wasmDevice } from '../support/device.js';
import { matchesFiniteDifferences } from '../support/properties.js';

beforeAll(() => strew.init());

describe.each(DIFFERENTIABLE_OPS)('the gradient of %s', (op) => {
  const effort = INDEXING_OPS.includes(op) ? 4 : 1;

  test('matches finite differences on small inputs', () =>
    matchesFiniteDifferences(strew, wasmDevice, op, { runs: 25 * effort }));

  test('matches finite differences on large inputs', () =>
    matchesFiniteDifferences(strew, wasmDevice, op, { runs: 2 * effort, elements: 4000 }));
});
