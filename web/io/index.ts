/**
 * Reads and writes NumPy and safetensors files. Call `init()` from `strew` first.
 *
 * @module strew/io
 */

export type { FileBytes } from './bytes.js';
export { readNpy, writeNpy } from './npy.js';
export { readNpz } from './npz.js';
export { readSafetensors, writeSafetensors } from './safetensors.js';
export type { ReadOptions } from './selection.js';
