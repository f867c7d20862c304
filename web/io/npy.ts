import { bytesPerElement } from '../dtypes.js';
import { transpose } from '../ops/transpose.js';
import type { TensorLike } from '../ops/types.js';
import { toTensor } from '../runtime/convert.js';
import { scope } from '../runtime/lifetime.js';
import { tensorFromBytes } from '../runtime/raw.js';
import type { Tensor } from '../tensor.js';
import { allocateFile, type FileBytes, viewBytes } from './bytes.js';
import { encodeNpyHeader, type NpyHeader, readNpyHeader } from './npy-header.js';

function reverseEachElement(bytes: Uint8Array, width: number): void {
  for (let start = 0; start < bytes.length; start += width) {
    for (let low = start, high = start + width - 1; low < high; low++, high--) {
      const byte = bytes[low] as number;
      bytes[low] = bytes[high] as number;
      bytes[high] = byte;
    }
  }
}

/** Makes the tensor of a file whose header was checked. `parts` is the whole file, in order. */
export function decodeNpy(where: string, header: NpyHeader, parts: Iterable<Uint8Array>): Tensor {
  const { dtype, shape, bigEndian, fortranOrder, dataOffset } = header;
  const fill = (storage: Uint8Array) => {
    // Where the next part starts in `storage`. It is negative while the parts are in the header.
    let position = -dataOffset;
    for (const part of parts) {
      const wanted = part.subarray(Math.max(-position, 0), storage.length - position);
      storage.set(wanted, Math.max(position, 0));
      position += part.length;
      if (position >= storage.length) break;
    }
    if (bigEndian) reverseEachElement(storage, bytesPerElement(dtype));
  };
  if (!fortranOrder) return tensorFromBytes(where, dtype, shape, fill);
  // Column-major data is the row-major data of the transposed array.
  return scope(() => transpose(tensorFromBytes(where, dtype, [...shape].reverse(), fill)));
}

/**
 * Reads a NumPy `.npy` file: versions 1 to 3, either byte order, C or Fortran order. Of
 * several arrays saved into one file, it gives the first.
 *
 * @throws A `format` error if the file is damaged or its dtype is not one of strew's.
 */
export function readNpy(bytes: FileBytes): Tensor {
  const file = viewBytes('readNpy', bytes);
  return decodeNpy('readNpy', readNpyHeader('readNpy', file, file.length), [file]);
}

/** Gives the bytes of a NumPy `.npy` file that holds `tensor`, which must be on wasm. */
export function writeNpy(tensor: TensorLike): Uint8Array<ArrayBuffer> {
  return scope(() => {
    const source = toTensor('writeNpy', 'the tensor', tensor);
    const data = source.storage('writeNpy');
    const header = encodeNpyHeader(source.dtype, source.shape);
    const file = allocateFile('writeNpy', header.length + data.length);
    file.set(header);
    file.set(data, header.length);
    return file;
  });
}
