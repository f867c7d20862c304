import { StrewError } from '../errors.js';
import { kindOf } from './plain.js';

/**
 * A `Uint8Array` over the bytes of `input`. This avoids `instanceof`, which fails for a buffer from
 * another realm, such as an iframe.
 */
export function viewBytes(op: string, input: ArrayBufferLike | ArrayBufferView): Uint8Array {
  const kind = kindOf(input);
  if (!ArrayBuffer.isView(input) && kind !== 'ArrayBuffer' && kind !== 'SharedArrayBuffer') {
    throw new StrewError(
      'argument',
      `${op}: bytes must be an ArrayBuffer or a view of one, not ${kind}; ` +
        'read the file first, as with `await response.arrayBuffer()`',
    );
  }
  try {
    return ArrayBuffer.isView(input)
      ? new Uint8Array(input.buffer, input.byteOffset, input.byteLength)
      : new Uint8Array(input);
  } catch {
    throw new StrewError('argument', `${op}: the buffer is detached; it was transferred elsewhere`);
  }
}
