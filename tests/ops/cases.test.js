import * as strew from 'strew';
import { reference } from '../reference/index.js';
import { referenceOutcome } from '../support/calls.js';
import { CASE_FILES, expectedOutcome, parseCases, runCase } from '../support/cases.js';
import { assertClose, assertOutcome } from '../support/compare.js';
import { wasmDevice } from '../support/device.js';
import { describeShared, readShared } from '../support/shared.js';

beforeAll(() => strew.init());

const JOB_FILE = 'job-ops.jsonl';
const TABLE_FILE = 'table-ops.jsonl';

describeShared('cases', 'cases answered by other implementations', () => {
  describe.each([...CASE_FILES, JOB_FILE, TABLE_FILE])('%s', (file) => {
    const cases = parseCases(readShared('cases', file).toString());

    test.each(cases)('$name', (testCase) => runCase(strew, wasmDevice, testCase));

    test('the naive reference gives the same answers', () => {
      for (const testCase of cases.filter(({ op }) => file !== JOB_FILE || op in reference)) {
        assertOutcome(referenceOutcome(testCase), expectedOutcome(testCase), assertClose);
      }
    });
  });
});
