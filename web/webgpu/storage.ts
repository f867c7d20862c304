// A reference-counted GPU buffer. It holds a tensor's values, an op's scratch space or cached row
// numbers, and goes back to the pool when its last reference is released.
import { StrewError } from '../errors.js';
import type { Check, Span } from './checks.js';
import type { Gpu } from './gpu.js';
import { type Block, usages } from './pool.js';

/**
 * A host copies each write into a staging buffer of the same size, so a large upload goes in
 * pieces.
 */
const bytesPerWrite = 2 ** 24;

export class Storage implements Span {
  readonly buffer: GPUBuffer;
  /**
   * `length`, padded to a multiple of 16 so that kernels can read and write four words at a time.
   */
  readonly bytes: number;
  /** The contents are right only if all of these pass. */
  checks: readonly Check[] = [];
  references = 1;
  /** What rows.ts has computed from the contents. It is dropped when they change or are freed. */
  readonly cache = new Map<string, { release(): void }>();
  readonly #block: Block;

  /** `length` is in bytes. Without a `source` to upload, the contents are undefined. */
  constructor(
    op: string,
    readonly gpu: Gpu,
    readonly length: number,
    source?: Uint8Array,
  ) {
    this.bytes = Math.max(1, Math.ceil(length / 16)) * 16;
    if (this.bytes > gpu.largestBuffer) {
      const limit = `the device's buffers hold at most ${gpu.largestBuffer} (maxBufferSize)`;
      const message = `${op}: it needs ${length} bytes in one GPU buffer, but ${limit}`;
      throw new StrewError('memory', `${message}; split the tensor, or keep it on wasm`);
    }
    this.#block = gpu.pool.take(this.bytes, usages.storage, source !== undefined);
    this.buffer = this.#block.buffer;
    if (source !== undefined) gpu.withErrorScopes(() => this.#write(source));
  }

  /**
   * WebGPU writes whole words, so this may read up to three bytes past the end of `source`. That is
   * safe in the wasm heap; a source from elsewhere must be a multiple of 4 bytes long.
   */
  #write({ buffer, byteOffset, byteLength }: Uint8Array): void {
    for (let at = 0; at < byteLength; at += bytesPerWrite) {
      const length = Math.min(bytesPerWrite, Math.ceil((byteLength - at) / 4) * 4);
      const piece = new Uint8Array(buffer, byteOffset + at, length);
      // Dawn for Node crashes on the shared memory of the threaded build.
      const isShared = buffer.constructor.name !== 'ArrayBuffer';
      this.gpu.device.queue.writeBuffer(this.buffer, at, isShared ? piece.slice() : piece);
    }
  }

  retain(): this {
    this.references++;
    return this;
  }

  clearCache(): void {
    for (const entry of this.cache.values()) entry.release();
    this.cache.clear();
  }

  release(): void {
    if (--this.references > 0) return;
    this.clearCache();
    this.gpu.recycle(this.#block);
  }
}
