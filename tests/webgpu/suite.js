// The tests that each WebGPU host runs. `call(name, ...args)` runs an export of hosted.js there.

import { GPU_OPS } from '../support/calls.js';
import { CASE_FILES } from '../support/cases.js';
import { describeShared, readShared } from '../support/shared.js';
import { TABLE_VARIANTS } from '../support/table-calls.js';
import { SCENARIOS } from './scenarios/index.js';

/** A software adapter compiles slowly, the more so beside other suites. */
export const TIMEOUT = 300_000;

/** `effort` scales the number of random calls. Of the cases, it runs one in `stride`. */
export function defineSuite(call, effort, stride = 1) {
  const boost = Number(process.env.STREW_EFFORT ?? 1);
  describeShared('cases', 'cases answered by other implementations', () => {
    test.each([...CASE_FILES, 'job-ops.jsonl', 'table-ops.jsonl'])(
      '%s',
      async (file) => {
        const text = readShared('cases', file).toString();
        const { ran, refused } = await call('cases', text, Math.ceil(stride / boost));
        expect(ran).toBeGreaterThan(refused / 2);
      },
      TIMEOUT,
    );
  });

  test.each([...GPU_OPS, ...Object.keys(TABLE_VARIANTS)])(
    '%s has the properties that it has on wasm',
    (op) => call('properties', op, (effort * boost) / (op in TABLE_VARIANTS ? 4 : 1)),
    TIMEOUT,
  );

  describe.each(Object.keys(SCENARIOS))('%s', (topic) => {
    const titles = Object.keys(SCENARIOS[topic]);
    test.each(titles)('%s', (title) => call('scenario', topic, title), TIMEOUT);
  });
}
