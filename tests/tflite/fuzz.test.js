import { beforeAll, test } from '@jest/globals';
import { init } from 'strew';
import { loadTflite } from 'strew/tflite';
import { expectDamageHandled } from '../support/damaged-models.js';
import { classifier, messagePassing } from './writer.js';

// A damaged shape may ask for gigabytes, which would be slow rather than wrong.
beforeAll(() => init({ maxMemoryBytes: 2 ** 22 }));

const WORDS = [0, 1, -1, -2, 9, 127, 0xffff, 2 ** 31 - 1, -(2 ** 31)];

/** Offsets, counts and indices are aligned words, so most edits are to one. */
function mutated(file, int) {
  const bytes = file.slice();
  const words = new Int32Array(bytes.buffer, 0, bytes.length >> 2);
  for (let left = int(1, 3); left > 0; left--) {
    const [at, word] = [int(0, bytes.length - 1), int(0, words.length - 1)];
    const kind = int(0, 7);
    if (kind === 0) bytes[at] ^= 1 << int(0, 7);
    else if (kind === 1) bytes[at] = int(0, 255);
    else if (kind === 2) words[word] = words[int(0, words.length - 1)];
    else if (kind === 3) words[word] += 4 * int(-8, 8);
    else if (kind < 6) words[word] = WORDS[int(0, WORDS.length - 1)];
    else words[word] += int(-2, 2);
  }
  return bytes;
}

test.each([
  ['a classifier', classifier()],
  ['a classifier with trailing data', classifier({ trailing: true })],
  ['message passing', messagePassing()],
])(
  'damage to %s runs or is a StrewError, and leaks nothing',
  (_, file) => expectDamageHandled(loadTflite, file, mutated),
  600_000,
);
