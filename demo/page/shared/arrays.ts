import type { Tensor } from 'strew';
import { readNpy, readNpz } from 'strew/io';

/** The arrays of an .npz file by name, or that of an .npy file under the file's own name. */
export function arraysIn(name: string, bytes: ArrayBuffer): Record<string, Tensor> {
  const isZip = new TextDecoder().decode(bytes.slice(0, 2)) === 'PK';
  return isZip ? readNpz(bytes) : { [name.replace(/\.npy$/i, '')]: readNpy(bytes) };
}

/** The members of an .npz that hold no numbers. Reading one throws an error that says why. */
export const unreadableIn = (arrays: Record<string, Tensor>): string[] =>
  Object.getOwnPropertyNames(arrays).filter((name) => !Object.keys(arrays).includes(name));
