import { GEOMETRY } from '../../support/geometry-checks.js';
import { eagerAndCompiled } from '../../support/on-any-device.js';
import { FILLS, GRADIENTS, SEARCHES } from '../../support/special-values.js';

export const specialValues = Object.fromEntries(
  Object.entries({ ...FILLS, ...SEARCHES, ...GRADIENTS, ...GEOMETRY }).map(([title, check]) => [
    title,
    (s) => eagerAndCompiled(s, check),
  ]),
);
