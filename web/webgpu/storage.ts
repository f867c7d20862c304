// A counted GPU buffer: the values of tensors, scratch space, and cached facts about indices.
import { StrewError } from '../errors.js';
import type { Check, Span } from './checks.js';
import type { Gpu } from './gpu.js';
import { type Block, usages } from './pool.js';

/** Hosts stage each write whole, so a large one goes in pieces. */
const bytesPerWrite = 2 ** 24;

export class Storage implements Span {
  readonly buffer: GPUBuffer;
  /** Padded so that the last elements can be read and written four at a time. */
  readonly bytes: number;
  /** What must turn out well for the contents to be right. */
  checks: readonly Check[] = [];
  references = 1;
  /** Worked out from the contents, and released when those change or go. */
  readonly cache = new Map<string, { release(): void }>();
  readonly #block: Block;

  /** The contents start out as `source`, or else as anything. */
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
    if (source !== undefined) gpu.scoped(() => this.#write(source));
  }

  /** `source` is whole words, or lies in the wasm heap, where a block may be read past its end. */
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

  forgetCache(): void {
    for (const entry of this.cache.values()) entry.release();
    this.cache.clear();
  }

  release(): void {
    if (--this.references > 0) return;
    this.forgetCache();
    this.gpu.recycle(this.#block);
  }
}
