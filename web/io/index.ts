/**
 * Reads and writes NumPy, SciPy and safetensors files, and reads Arrow columns. Call `init()` from
 * `strew` first.
 *
 * @module strew/io
 */

export { type ArrowColumn, type ColumnTensors, fromArrow } from './arrow.js';
export type { FileBytes } from './bytes.js';
export { readNpy, writeNpy } from './npy.js';
export { readNpz } from './npz.js';
export type { FileReadOptions, OpenOptions } from './open-file.js';
export {
  type FileGatherOptions,
  openSafetensors,
  type SafetensorsFile,
  type StoredTensor,
} from './open-safetensors.js';
export type { FileSource } from './ranges/sources.js';
export { readSafetensors, type WriteSafetensorsOptions, writeSafetensors } from './safetensors.js';
export type { ReadOptions } from './selection.js';
export { readSparse, type SparseMatrix } from './sparse.js';
