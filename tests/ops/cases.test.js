import * as strew from 'strew';
import { referenceOutcome } from '../support/calls.js';
import { CASE_FILES, expectedOutcome, parseCases, runCase } from '../support/cases.js';
import { assertClose, assertOutcome } from '../support/compare.js';
import { wasmDevice } from '../support/device.js';
import { describeShared, readShared } from '../support/shared.js';

beforeAll(() => strew.init());

describeShared('cases', 'cases answered by other implementations', () => {
  describe.each(CASE_FILES)('%s', (file) => {
    const cases = parseCases(readShared('cases', file).toString());

    test.each(cases)('$name', (testCase) => runCase(strew, wasmDevice, testCase));

    test('the naive reference gives the same answers', () => {
      expect(cases.length).toBeGreaterThan(0);
      for (const testCase of cases) {
        assertOutcome(referenceOutcome(testCase), expectedOutcome(testCase), assertClose);
      }
    });
  });
});
