// Outside test data is not committed: it lies in ../shared, or where STREW_SHARED says.
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = resolve(
  process.env.STREW_SHARED ?? fileURLToPath(new URL('../../../shared', import.meta.url)),
);

export const sharedPath = (...parts) => join(ROOT, ...parts);

export const readShared = (...parts) => readFileSync(sharedPath(...parts));
