// A job is one op's work on the GPU. The op allocates scratch space and launches kernels through
// it. The job frees that space when it ends, and collects the checks that the op's results depend
// on.
import { bytesPerElement, type DType } from '../dtypes.js';
import { type ErrorCode, StrewError } from '../errors.js';
import type { Tensor } from '../tensor.js';
import { storageOf } from './backing.js';
import { type Check, canFailRead, type Fault, type Flag, firstFault, type Span } from './checks.js';
import { mostWork, rangeWords, uniformBytes } from './commands.js';
import type { Gpu } from './gpu.js';
import { packArrays } from './pack.js';
import { usages } from './pool.js';
import { type Assembled, assemble } from './shader.js';
import { Storage } from './storage.js';
import { printedOnce } from './text.js';
import { bits, type Kernel, mostAxes, type Value, workgroupSize } from './wgsl.js';

/** A value whose elements are in a GPU buffer, as opposed to a single number in the uniforms. */
export interface Stored extends Value {
  readonly data: Storage;
}

/**
 * Words the message for bad input that a kernel found at `position`. `recorded` has any details
 * that the kernel gave, such as the bad index.
 */
export type Describe = (position: number, ...recorded: [number, number, number]) => string;

/**
 * Checks are settled only when the program awaits. In a loop that never does, each result would
 * inherit a longer list than the last, so a list that passes this length is merged into one check.
 */
const mostChecks = 16;

const raiseIfAny = printedOnce((count: number) =>
  Array.from({ length: count }, (_, k) => `raise(0, part${k}(0) & p.mask${k});`).join(''),
);

export class Job {
  readonly #checks = new Set<Check>();
  readonly #temporaries: { release(): void }[] = [];

  constructor(
    readonly op: string,
    readonly gpu: Gpu,
    /** Puts the caller's own names in a message about bad input. */
    readonly reword: (message: string) => string = (message) => message,
  ) {}

  /** `length` bytes of storage, which are freed when the job ends unless someone retains them. */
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

  /** Makes the job's results depend on the checks of `storage`, which it reads. */
  use(storage: Storage): Storage {
    for (const check of storage.checks) this.#checks.add(check);
    return storage;
  }

  /** An input tensor's values on the GPU. Those of a wasm tensor are uploaded for this job. */
  stored(tensor: Tensor): Stored {
    const { dtype, size } = tensor;
    const data =
      storageOf(tensor) ?? this.scratch(size * bytesPerElement(dtype), tensor.storage(this.op));
    return { dtype, size, data };
  }

  /** As {@link stored}, but a single number of up to 32 bits from wasm goes in the uniforms. */
  operand(tensor: Tensor): Value {
    const { dtype, size } = tensor;
    if (size !== 1 || tensor.backing || bytesPerElement(dtype) > 4) return this.stored(tensor);
    const data = tensor.storage(this.op).reduceRight((word, byte) => word * 256 + byte, 0);
    return { dtype, size, data };
  }

  /** Whether the buffers and uniforms of `kernel` are within the limits of one dispatch. */
  fits(kernel: Kernel): boolean {
    const { buffers, uniforms } = assemble(kernel, this.gpu.largestBinding);
    const hasRoom =
      4 * (rangeWords + uniforms.length) <= uniformBytes && (kernel.axes?.length ?? 0) <= mostAxes;
    return hasRoom && buffers.length <= this.gpu.mostBindings;
  }

  /** Adds `kernel` to the open batch, in as many dispatches as its work needs. */
  launch(kernel: Kernel): void {
    if (kernel.threads === 0) return;
    const { gpu } = this;
    const assembled = this.#assembleWithinLimits(kernel);
    // A thread with no loop is taken to use each of its arrays once.
    const workPerGroup = workgroupSize * Math.max(kernel.work ?? assembled.buffers.length, 1);
    const atOnce = Math.min(Math.floor(mostWork / workPerGroup) || 1, gpu.mostWorkgroups);
    const workgroups = Math.ceil(kernel.threads / workgroupSize);
    for (let firstGroup = 0; firstGroup < workgroups; firstGroup += atOnce) {
      const endGroup = Math.min(workgroups, firstGroup + atOnce);
      const work = (endGroup - firstGroup) * workPerGroup;
      gpu.batch.commands.push({ ...assembled, firstGroup, endGroup, work });
    }
  }

  /** Launches a thread for each 32-bit element of `out`, which the kernel writes with `set_out`. */
  compute(out: Stored, kernel: Omit<Kernel, 'threads'>): Stored {
    const arrays = { ...kernel.arrays, out: bits(out.data, 4, true) };
    this.launch({ ...kernel, threads: out.size, arrays });
    return out;
  }

  /**
   * A new check, with a flag for kernels to raise. A thread that finds bad input calls
   * `raise(0, ~position)`. That is an atomic maximum, so the lowest position is the one reported.
   */
  watch(code: ErrorCode, describe: (position: number) => string): FlagCheck {
    return this.watchFlag(this.newFlag(), code, ([word = 0]) => describe(~word >>> 0));
  }

  /** A new check that fails if `flag` is raised. `describe` gets the flag's words. */
  watchFlag(flag: Flag, code: ErrorCode, describe: (words: Uint32Array) => string): FlagCheck {
    const findFault = (words: Uint32Array): Fault | undefined => {
      if (!((words[0] ?? 0) & (flag.mask ?? -1))) return undefined;
      // Nothing may throw here. If the heap has no room for the message, a shorter one serves.
      return { code, message: describe(words) ?? ' fails its check', isBadInput: true };
    };
    const check = { flag, readsFlag: true, findFault };
    this.gpu.batch.checks.push(check);
    return check;
  }

  /** Makes the job's results depend on `check`. Its message gets the op and `subject` in front. */
  require(check: Check, subject = ''): void {
    if (canFailRead(check)) this.#checks.add(this.named(check, `${this.op}: ${subject}`));
  }

  /** A check that fails as `check` does, with `prefix` in front of a message about bad input. */
  named(check: Check, prefix: string): Check {
    const prefixed = (fault: Fault): Fault =>
      fault.isBadInput ? { ...fault, message: this.reword(prefix + fault.message) } : fault;
    return this.derive([check], check.flag, prefixed);
  }

  /** A check that fails if any of `parts` does, with that fault passed through `change`. */
  derive(parts: readonly Check[], flag: Flag | undefined, change = (fault: Fault) => fault): Check {
    const findFault = (): Fault | undefined => {
      const fault = firstFault(parts);
      return fault && change(fault);
    };
    const check = { flag, findFault };
    this.gpu.batch.checks.push(check);
    return check;
  }

  /** One flag that is raised if the flag of any of `checks` is. Undefined if none has a flag. */
  anyFlag(checks: readonly Check[]): Span | undefined {
    const flags = [...new Set(checks.flatMap(({ flag }) => flag ?? []))];
    if (flags.length <= 1 && flags[0]?.mask === undefined) return flags[0];
    const flag = this.newFlag();
    while (flags.length > 0) {
      const parts = flags.splice(0, this.gpu.mostBindings - 1);
      this.launch({
        threads: 1,
        arrays: Object.fromEntries(parts.map((part, k) => [`part${k}`, bits(part)])),
        params: Object.fromEntries(parts.map(({ mask = -1 }, k) => [`mask${k}`, mask])),
        atomics: flag,
        body: raiseIfAny(parts.length),
      });
    }
    return flag;
  }

  /** Drops the checks that can no longer fail a read, and merges the rest if they are many. */
  compact(checks: Iterable<Check>): Check[] {
    const open = [...checks].filter(canFailRead);
    return open.length > mostChecks ? [this.derive(open, this.anyFlag(open))] : open;
  }

  /** The checks that the job's work so far depends on. */
  dependencies(): Check[] {
    return this.compact(this.#checks.add(this.gpu.batch.accepted));
  }

  end(): void {
    for (const temporary of this.#temporaries) temporary.release();
  }

  #assembleWithinLimits(kernel: Kernel): Assembled {
    const { largestBinding, mostBindings } = this.gpu;
    const assembled = assemble(kernel, largestBinding);
    const { length } = assembled.buffers;
    if (length <= mostBindings) return assembled;
    const packed = packArrays(this.gpu, kernel, length - mostBindings, (bytes) =>
      this.scratch(bytes),
    );
    if (packed) return assemble(packed, largestBinding);
    const need = `its tensors need ${length} bindings of at most ${largestBinding} bytes`;
    const limit = `but the device allows ${mostBindings}; split them, or raise its limits`;
    throw new StrewError('memory', `${this.op}: ${need}, ${limit}`);
  }

  /**
   * Flags bypass the pool: they must start at zero, and nothing tracks when their last check goes.
   */
  newFlag(words = 1): Span {
    const bytes = 16 * Math.ceil(words / 4);
    return { buffer: this.gpu.createBuffer(bytes, usages.storage), bytes };
  }
}

export type FlagCheck = Check & { readonly flag: Flag };
