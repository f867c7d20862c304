import * as strew from 'strew';
import { wasmDevice } from '../support/device.js';
import {
  matchesFiniteDifferences,
  matchesReference,
  repeatsExactly,
} from '../support/properties.js';
import { TABLE_VARIANTS } from '../support/table-calls.js';

beforeAll(() => strew.init());

describe.each(Object.keys(TABLE_VARIANTS))('%s', (name) => {
  test('matches the reference on small inputs', () =>
    matchesReference(strew, wasmDevice, name, { runs: 150 }));

  test('matches the reference on large inputs', () =>
    matchesReference(strew, wasmDevice, name, { runs: 12, elements: 12_000 }));

  test('has the gradient of finite differences', () =>
    matchesFiniteDifferences(strew, wasmDevice, name, { runs: 50 }));
});

test.each(['embeddingBag of codes', 'gatherReduce of codes'])(
  '%s gives the same bits on each use of an index tensor',
  (name) => repeatsExactly(strew, wasmDevice, name, { runs: 10, elements: 12_000 }),
);
