// Outside test data is not committed: it lies in ../shared, or where STREW_SHARED says.

import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, test } from '@jest/globals';

const ROOT = resolve(
  process.env.STREW_SHARED ?? fileURLToPath(new URL('../../../shared', import.meta.url)),
);

export const sharedPath = (...parts) => join(ROOT, ...parts);

export const readShared = (...parts) => readFileSync(sharedPath(...parts));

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
