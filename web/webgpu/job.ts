// One op's work on the GPU: its scratch space, its launches, and the checks that its result needs.
import { bytesPerElement, type DType } from '../dtypes.js';
import { type ErrorCode, StrewError } from '../errors.js';
import { tensorBytes } from '../runtime/raw.js';
import type { Tensor } from '../tensor.js';
import { type Check, type Fault, faultAmong, matters, type Span } from './checks.js';
import { flagBytes, type Gpu, uniformBytes } from './gpu.js';
import { storageOf } from './holding.js';
import { usages } from './pool.js';
import { Storage } from './storage.js';
import { assemble, bits, type Kernel, mostAxes, type Value } from './wgsl.js';

/** A value in a buffer. */
export interface Stored extends Value {
  readonly data: Storage;
}

/** Asks C++ for the words for a fault at `position`, given the flag's other three words. */
export type Describe = (position: number, ...recorded: [number, number, number]) => string;

/** A loop that never awaits settles no check, so longer lists are merged into one. */
const mostChecks = 16;

export class Job {
  readonly #checks = new Set<Check>();
  readonly #temporaries: { release(): void }[] = [];

  constructor(
    readonly op: string,
    readonly gpu: Gpu,
  ) {}

  /** Lasts until the job ends, unless it is retained. */
  scratch(length: number, source?: Uint8Array): Storage {
    const storage = new Storage(this.op, this.gpu, length, source);
    storage.checks = [this.gpu.batch.accepted];
    this.releaseAtEnd(storage);
    return storage;
  }

  releaseAtEnd(resource: { release(): void }): void {
    this.#temporaries.push(resource);
  }

  allocate(dtype: DType, size: number): Stored {
    return { dtype, size, data: this.scratch(size * bytesPerElement(dtype)) };
  }

  /** Makes the result depend on whatever `storage` does. */
  use(storage: Storage): Storage {
    for (const check of storage.checks) this.#checks.add(check);
    return storage;
  }

  /** An input, uploaded for this job if it is on the host. */
  stored(tensor: Tensor): Stored {
    const { dtype, size } = tensor;
    const data =
      storageOf(tensor) ??
      this.scratch(size * bytesPerElement(dtype), tensorBytes(this.op, tensor));
    return { dtype, size, data };
  }

  /** As {@link stored}, but a lone number from the host travels with the uniforms. */
  operand(tensor: Tensor): Value {
    const { dtype, size } = tensor;
    if (size !== 1 || tensor.backing !== undefined) return this.stored(tensor);
    const data = tensorBytes(this.op, tensor).reduceRight((word, byte) => word * 256 + byte, 0);
    return { dtype, size, data };
  }

  /** Whether one dispatch can have all that `kernel` reads and writes. */
  fits(kernel: Kernel): boolean {
    const { buffers, uniforms } = assemble(kernel, this.gpu.largestBinding);
    const hasRoom = 4 * uniforms.length <= uniformBytes && (kernel.axes?.length ?? 0) <= mostAxes;
    return hasRoom && buffers.length <= this.gpu.mostBindings;
  }

  launch(kernel: Kernel): void {
    if (kernel.threads === 0) return;
    const { gpu } = this;
    const dispatch = assemble(kernel, gpu.largestBinding);
    const { length } = dispatch.buffers;
    if (length > gpu.mostBindings) {
      const need = `its tensors need ${length} bindings of at most ${gpu.largestBinding} bytes`;
      const limit = `but the device allows ${gpu.mostBindings}; split them, or raise its limits`;
      throw new StrewError('memory', `${this.op}: ${need}, ${limit}`);
    }
    gpu.batch.commands.push(dispatch);
  }

  /** Launches a thread for each 32-bit element of `out`, which is a port of that name. */
  compute(out: Stored, kernel: Omit<Kernel, 'threads'>): Stored {
    const ports = { ...kernel.ports, out: bits(out.data, 4, true) };
    this.launch({ ...kernel, threads: out.size, ports });
    return out;
  }

  /** A check on a flag for kernels to raise. With `raise(0, ~position)` the first position wins. */
  watch(code: ErrorCode, describe: Describe): Flagged {
    const judge = ([flag, a = 0, b = 0, c = 0]: Uint32Array): Fault | undefined => {
      if (!flag) return undefined;
      // Nothing may throw here. Where the heap has no room for the words, the code still tells.
      const message = describe(~flag >>> 0, a, b, c) ?? ` fails at position ${~flag >>> 0}`;
      return { code, message, flagged: true };
    };
    const check = { flag: this.#newFlag(), readsFlag: true, judge };
    this.gpu.batch.checks.push(check);
    return check;
  }

  /** Makes the result depend on `check`, whose message then starts with the op and `subject`. */
  require(check: Check, subject = ''): void {
    if (!matters(check)) return;
    const named = (fault: Fault): Fault =>
      fault.flagged ? { ...fault, message: `${this.op}: ${subject}${fault.message}` } : fault;
    this.#checks.add(this.derive([check], check.flag, named));
  }

  /** A check that fails if any of `parts` does. */
  derive(parts: readonly Check[], flag: Span | undefined, change = (fault: Fault) => fault): Check {
    const judge = (): Fault | undefined => {
      const fault = faultAmong(parts);
      return fault && change(fault);
    };
    const check = { flag, judge };
    this.gpu.batch.checks.push(check);
    return check;
  }

  /** A flag that is raised if that of any of `checks` is. */
  anyFlag(checks: readonly Check[]): Span | undefined {
    const flags = new Set(checks.flatMap(({ flag }) => flag ?? []));
    if (flags.size <= 1) return [...flags][0];
    const flag = this.#newFlag();
    for (const part of flags) {
      this.launch({
        threads: 1,
        ports: { part: bits(part) },
        atomics: flag,
        body: 'raise(0, part(0));',
      });
    }
    return flag;
  }

  /** Those of `checks` that still matter, in a short list. */
  compact(checks: Iterable<Check>): Check[] {
    const open = [...checks].filter(matters);
    return open.length > mostChecks ? [this.derive(open, this.anyFlag(open))] : open;
  }

  /** What the work so far depends on. */
  dependencies(): Check[] {
    return this.compact(this.#checks.add(this.gpu.batch.accepted));
  }

  end(): void {
    for (const temporary of this.#temporaries) temporary.release();
  }

  /** Never pooled: checks share a flag for as long as they like, and new buffers start at zero. */
  #newFlag(): Span {
    return { buffer: this.gpu.createBuffer(flagBytes, usages.storage), bytes: flagBytes };
  }
}

export type Flagged = Check & { readonly flag: Span };
