import * as strew from 'strew';
import { reference } from '../reference/index.js';
import { referenceOutcome } from '../support/calls.js';
import { CASE_FILES, expectedOutcome, parseCases, runCase } from '../support/cases.js';
import { assertClose, assertOutcome } from '../support/compare.js';
import { wasmDevice } from '../support/device.js';
import { describeShared, readShared } from '../support/shared.js';

beforeAll(() => strew.init());

const JOB_FILE = 'job-ops.jsonl';

/** The job file also calls ops that are still to come, and these with options that are. */
const AWAITING_OPTIONS = ['gatherReduce', 'embeddingBag'];
const isBuilt = ({ op }) => op in strew && !AWAITING_OPTIONS.includes(op);

describeShared('cases', 'cases answered by other implementations', () => {
  describe.each([...CASE_FILES, JOB_FILE])('%s', (file) => {
    const cases = parseCases(readShared('cases', file).toString()).filter(
      (testCase) => file !== JOB_FILE || isBuilt(testCase),
    );
    if (cases.length === 0) return;

    test.each(cases)('$name', (testCase) => runCase(strew, wasmDevice, testCase));

    test('the naive reference gives the same answers', () => {
      for (const testCase of cases.filter(({ op }) => file !== JOB_FILE || op in reference)) {
        assertOutcome(referenceOutcome(testCase), expectedOutcome(testCase), assertClose);
      }
    });
  });
});
