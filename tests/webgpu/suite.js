// The tests that each WebGPU host runs. `call(name, ...args)` runs an export of hosted.js there.

import { GPU_OPS } from '../support/calls.js';
import { CASE_FILES } from '../support/cases.js';
import { describeShared, readShared } from '../support/shared.js';
import { SCENARIOS } from './scenarios/index.js';

/** A software adapter compiles slowly, the more so beside other suites. */
const TIMEOUT = 300_000;

/** `effort` scales the number of random calls. */
export function defineSuite(call, effort) {
  describeShared('cases', 'cases answered by other implementations', () => {
    test.each(CASE_FILES)(
      '%s',
      async (file) => {
        const { ran, refused } = await call('cases', readShared('cases', file).toString());
        expect(ran).toBeGreaterThan(refused / 2);
      },
      TIMEOUT,
    );
  });

  test.each(GPU_OPS)(
    '%s has the properties that it has on wasm',
    (op) => call('properties', op, effort * Number(process.env.STREW_EFFORT ?? 1)),
    TIMEOUT,
  );

  describe.each(Object.keys(SCENARIOS))('%s', (topic) => {
    const titles = Object.keys(SCENARIOS[topic]);
    test.each(titles)('%s', (title) => call('scenario', topic, title), TIMEOUT);
  });
}
