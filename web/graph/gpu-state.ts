// What a program remembers between its GPU runs: the tensors that it has uploaded, and the device
// that `'auto'` has chosen for each set of feed shapes.
import type { Tensor } from '../tensor.js';
import type { GpuBackend } from '../webgpu/backend.js';
import { gpuSource } from '../webgpu/source.js';
import type { Executable } from './executable.js';

/** `'auto'` has chosen the GPU for one set of feed shapes. Times are in microseconds. */
export interface GpuChoice {
  /** The time of a run on wasm, if one has been timed. Until then its estimate serves. */
  wasmTime?: number;
  /** The times of the latest runs, as long as each took longer than wasm would. */
  slowTimes: number[];
}

const mostChoices = 32;

export class GpuState {
  /**
   * By slot, the GPU copies of constants and of the tensors that a compiled function closes over.
   * `serial` identifies the contents that were copied; a write to the wasm tensor changes it.
   */
  readonly uploads: Map<number, { copy: Tensor; serial: number }> = new Map();
  /** By the shapes of the feeds. A string is the reason for choosing wasm. */
  readonly choices: Map<string, GpuChoice | string> = new Map();
  /** The device that the choices are for, once `'auto'` has asked for one. */
  backend: GpuBackend | undefined;
  /**
   * Set once a fused op has turned out to have no kernel, or to need more than the device allows.
   */
  runsUnfused = false;
  #source: object | undefined;

  static of(executable: Executable): GpuState {
    executable.gpuState ??= new GpuState();
    return executable.gpuState as GpuState;
  }

  choose(shapes: string, choice: GpuChoice | string): void {
    const [oldest] = this.choices.keys();
    if (this.choices.set(shapes, choice).size > mostChoices) this.choices.delete(oldest as string);
  }

  /** Forgets the choices if the device has been lost, or if `init` has named another GPU since. */
  dropStaleChoices(): void {
    if (this.#source === gpuSource() && this.backend?.gpu.loss === undefined) return;
    this.free();
    this.choices.clear();
    this.#source = gpuSource();
    this.backend = undefined;
  }

  free(): void {
    for (const { copy } of this.uploads.values()) copy.dispose();
    this.uploads.clear();
  }
}
