// What a snippet's `// => value` comments turn into, in the process that runs it.

import assert from 'node:assert/strict';
import { Tensor } from 'strew';

/** A page shows a float with fewer digits than it has. */
const TOLERANCE = 1e-6;

const checked = new Set();

/** `actual` in the form in which a page would show `claimed`. */
function shownAs(actual, claimed) {
  if (actual instanceof Tensor) return shownAs(actual.toArray(), claimed);
  if (typeof actual === 'number' && typeof claimed === 'number' && !Number.isInteger(claimed)) {
    return Math.abs(actual - claimed) <= TOLERANCE * Math.abs(claimed) ? claimed : actual;
  }
  if (Array.isArray(claimed) && (Array.isArray(actual) || ArrayBuffer.isView(actual))) {
    return Array.from(actual, (item, i) => shownAs(item, claimed[i]));
  }
  if (claimed?.constructor === Object && typeof actual === 'object' && actual !== null) {
    const entries = Object.entries(actual);
    return Object.fromEntries(entries.map(([key, item]) => [key, shownAs(item, claimed[key])]));
  }
  return actual;
}

export function check(line, actual, claimed) {
  assert.deepEqual(shownAs(actual, claimed), claimed);
  checked.add(line);
}

/** A claim in a `catch` block that nothing entered must not pass. */
export function expectChecked(lines) {
  const missed = lines.filter((line) => !checked.has(line));
  assert.equal(missed.join(), '', `the claims on lines ${missed} were never reached`);
}
