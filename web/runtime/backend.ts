// The seam between tensors and the places other than wasm where their values can be.
import type { Tensor } from '../tensor.js';
import type { Attrs } from './attrs.js';
import type { OpSchema } from './schema.js';

/** An op's tensor arguments in the order of its signature; an absent optional one is undefined. */
export type Inputs = readonly (Tensor | undefined)[];

/** One tensor's hold on values outside wasm. Its C++ tensor has a shape and dtype, but no storage. */
export interface Backing {
  readonly backend: Backend;
  /** Another hold on the same values. */
  share(): Backing;
  release(): void;
}

/** An op goes to the backend of its inputs, or to that of the highest `priority` if they differ. */
export interface Backend {
  readonly device: 'wasm' | 'webgpu';
  readonly priority: number;
  /** Some of the inputs may be wasm tensors; the backend takes or refuses them. */
  apply(op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[];
  /** `scatter` into `inputs[0]`. */
  scatterInPlace(op: OpSchema, inputs: Inputs, attrs: Attrs): void;
  /** A wasm copy. The tensor may be disposed as soon as this returns its promise. */
  download(op: string, tensor: Tensor): Promise<Tensor>;
  /** Gives `use` a buffer that starts with the values, so that they need no room in the heap. */
  lend?<T>(op: string, tensor: Tensor, use: (contents: ArrayBuffer) => T): Promise<T>;
  /** Why `op` cannot have the values at once. */
  unreadable(op: string): Error;
}

/** What the rest of the library needs of the WebGPU path. It touches no GPU before `upload`. */
export interface GpuPort {
  /** A GPU copy of a wasm or GPU tensor, which may be disposed as soon as this returns its promise. */
  upload(tensor: Tensor): Promise<Tensor>;
  adapter(): AdapterInfo | null;
  bytesInUse(): number;
}

/** The WebGPU adapter in use. */
export interface AdapterInfo {
  vendor: string;
  architecture: string;
  device: string;
  description: string;
  /** True for a software adapter. */
  isFallbackAdapter: boolean;
}

/** Set by `init`. */
export const ports: { gpu?: GpuPort } = {};
