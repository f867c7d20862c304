// Suites that need the outside data.
import { existsSync } from 'node:fs';
import { describe, test } from '@jest/globals';
import { sharedPath } from './shared-path.js';

export { readShared, sharedPath } from './shared-path.js';

/** `describe` for tests that need `folder` of the outside data. Says so when they are skipped. */
export function describeShared(folder, title, body) {
  if (existsSync(sharedPath(folder))) {
    describe(title, body);
    return;
  }
  const reason = `${title}: skipped, because ${sharedPath(folder)} is absent (see STREW_SHARED)`;
  process.stderr.write(`${reason}\n`);
  test.skip(reason, () => {});
}
