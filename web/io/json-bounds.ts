// `JSON.parse` takes tens of bytes for each bracket and key, and ends the process when they run
// out. So the text is measured first.

import { formatError } from './format-errors.js';
import { checkNameLength } from './stored-name.js';

/** The limit of safetensors' own parser. */
const MAX_DEPTH = 128;
/** Tensors alone do not come to this many brackets, or keys, in the longest header allowed. */
const MAX_PARTS = 8_000_000;

const codeOf = (char: string): number => char.charCodeAt(0);
const [QUOTE, BACKSLASH, COLON] = [...'"\\:'].map(codeOf);
const [OPEN_LIST, OPEN_OBJECT, CLOSE_LIST, CLOSE_OBJECT] = [...'[{]}'].map(codeOf);

/** Refuses a JSON header that would cost far more to parse than any real one. */
export function checkJsonBounds(op: string, json: Uint8Array): void {
  let [depth, containers, keys, stringLength] = [0, 0, 0, 0];
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      const start = ++at;
      while (at < json.length && json[at] !== QUOTE) at += json[at] === BACKSLASH ? 2 : 1;
      stringLength = at - start;
    } else if (byte === COLON) {
      keys++;
      checkNameLength(op, stringLength);
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      containers++;
      if (++depth > MAX_DEPTH) throw formatError(op, `the header nests deeper than ${MAX_DEPTH}`);
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      depth--;
    }
  }
  if (Math.max(containers, keys) > MAX_PARTS) {
    throw formatError(op, `the header has more than ${MAX_PARTS} keys, or lists and objects`);
  }
}
