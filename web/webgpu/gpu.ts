// One GPU device. Ops do not call it directly: they add commands to the open batch, which is
// encoded and submitted as a whole. Once the device has answered, the batch's checks are
// settled (see checks.ts).
import { messageOf, StrewError } from '../errors.js';
import { type Acquired, markLost } from './acquire.js';
import type { AdapterInfo } from './adapter-info.js';
import type { Check, Fault } from './checks.js';
import { type Command, copies, Submitter, uniformBytes } from './commands.js';
import { type Block, Pool, usages } from './pool.js';

interface Batch {
  readonly commands: Command[];
  /** Fails if the device refuses any of the batch, in which case none of it runs. */
  readonly accepted: Check;
  /** They are settled in this order, so a check may depend on those before it. */
  readonly checks: Check[];
  /** What the device has said, or will say, to each group of calls made for this batch. */
  readonly refusals: (Fault | undefined | Promise<Fault | undefined>)[];
  /** The first of those that is a fault, once all are known. */
  refusal?: Fault | undefined;
}

/** `GPUMapMode.READ`. Node has no such global. */
const mapForReading = 1;
/** No device has smaller subgroups than this. */
const smallestSubgroup = 4;
/**
 * The first kind that occurs is reported. Memory comes first, since a lack of it causes the others.
 */
const errorFilters = ['out-of-memory', 'internal', 'validation'] as const;

export class Gpu {
  readonly device: GPUDevice;
  readonly adapter: AdapterInfo;
  readonly pool: Pool;
  // These limits are copied, because each read of `device.limits` is a call into the host.
  readonly largestBuffer: number;
  readonly largestBinding: number;
  readonly mostBindings: number;
  /** The most workgroups that one dispatch can have. */
  readonly mostWorkgroups: number;
  /** A subgroup has at least this many threads. It is 1 on a device without subgroups. */
  readonly subgroupSize: number;
  /** Why the device was lost. Undefined while it lives. */
  loss: string | undefined;
  readonly #submitter: Submitter;
  #open: Batch | undefined;
  #settled: Promise<void> = Promise.resolve();

  constructor({ device, adapter }: Acquired) {
    const { limits } = device;
    this.device = device;
    this.adapter = adapter;
    // Kernels number a buffer's 4-byte words with a u32, so they can use 16 GiB at most.
    this.largestBuffer = Math.floor(Math.min(limits.maxBufferSize, 2 ** 34 - 16) / 16) * 16;
    this.largestBinding = Math.floor(limits.maxStorageBufferBindingSize / 256) * 256;
    this.mostBindings = limits.maxStorageBuffersPerShaderStage;
    this.#submitter = new Submitter(device);
    this.mostWorkgroups = this.#submitter.mostWorkgroups ** 2;
    this.subgroupSize = device.features.has('subgroups')
      ? (device.adapterInfo?.subgroupMinSize ?? smallestSubgroup)
      : 1;
    this.pool = new Pool((size, usage) => this.createBuffer(size, usage), this.largestBuffer);
    void device.lost.then(({ message, reason }) => {
      this.loss = message || reason;
      markLost(device);
    });
  }

  /**
   * After a loss most WebGPU calls still seem to succeed, so each op and transfer calls this first.
   */
  requireAlive(op: string): void {
    if (this.loss === undefined) return;
    const advice = "its tensors are gone; call to('webgpu') on wasm copies to get a new device";
    throw new StrewError('device', `${op}: the GPU device was lost (${this.loss}); ${advice}`);
  }

  /**
   * The open batch; this opens one if need be. It is submitted once the caller's synchronous code
   * ends.
   */
  get batch(): Batch {
    if (this.#open === undefined) {
      const accepted: Check = { findFault: () => batch.refusal };
      const batch: Batch = { commands: [], accepted, checks: [accepted], refusals: [] };
      this.#open = batch;
      void Promise.resolve().then(() => this.submit());
    }
    return this.#open;
  }

  /** Calls the device within error scopes. An error that they catch fails the open batch. */
  withErrorScopes<T>(calls: () => T): T {
    const { device, batch } = this;
    for (const filter of errorFilters) device.pushErrorScope(filter);
    try {
      return calls();
    } finally {
      // Some hosts reject these once the device is lost. That is reported through `loss` instead.
      const pops = errorFilters.map(() => device.popErrorScope().catch(() => null));
      batch.refusals.push(Promise.all(pops.reverse()).then(refusalOf));
    }
  }

  /**
   * Some hosts announce a loss late. Once this resolves, `loss` is set if the device has been lost.
   */
  async detectLoss(): Promise<void> {
    const { device } = this;
    // A deliberate mistake is a quick test: a live device reports it without waiting for its queue,
    // and a lost one reports nothing. Only in that case do we wait, for the news to arrive.
    device.pushErrorScope('validation');
    device.createSampler({ lodMinClamp: -1 });
    const error = await device.popErrorScope().catch(() => null);
    if (!error) await device.queue.onSubmittedWorkDone().catch(() => null);
  }

  createBuffer(size: number, usage: number): GPUBuffer {
    return this.withErrorScopes(() => this.device.createBuffer({ size, usage }));
  }

  recycle(block: Block): void {
    this.pool.give(block);
    // Opening a batch schedules a submit, which trims the pool even if there is nothing to run.
    void this.batch;
  }

  /** Submits the open batch. Resolves, and never rejects, once every check so far is settled. */
  submit(): Promise<void> {
    const batch = this.#open;
    if (batch === undefined) return this.#settled;
    let flags: Block | undefined;
    try {
      if (batch.commands.length > 0) flags = this.withErrorScopes(() => this.#encode(batch));
    } catch (cause) {
      batch.refusals.push(refusalOf([null, cause]));
    }
    this.#open = undefined;
    this.pool.trim();
    this.#settled = this.#settle(batch, flags, this.#settled);
    return this.#settled;
  }

  /** Maps a staging block, calls `use` with its contents, and returns the block to the pool. */
  async map<T>(staging: Block, use: (contents: ArrayBuffer) => T | Promise<T>): Promise<T> {
    const { buffer } = staging;
    try {
      await buffer.mapAsync(mapForReading);
      return await use(buffer.getMappedRange());
    } finally {
      if (buffer.mapState === 'mapped') buffer.unmap();
      this.recycle(staging);
    }
  }

  /**
   * Encodes and submits a batch. If it has flags to read back, returns the block they are copied
   * to.
   */
  #encode({ commands, checks }: Batch): Block | undefined {
    const { pool } = this;
    const uniforms = pool.take(
      2 ** Math.ceil(Math.log2(commands.length)) * uniformBytes,
      usages.uniform,
    );
    // The block can go back at once: its next user is a later batch, which the queue runs
    // after this one.
    pool.give(uniforms);
    const flags = checks.flatMap(({ flag, readsFlag }) => (flag && readsFlag ? [flag] : []));
    const flagBytes = flags.reduce((sum, { bytes }) => sum + bytes, 0);
    const staging = flags[0] && pool.take(flagBytes, usages.staging);
    let end = 0;
    const readbacks = flags.flatMap(({ buffer, bytes }) => {
      end += bytes;
      return copies(buffer, (staging as Block).buffer, bytes, end - bytes);
    });
    this.#submitter.submit([...commands, ...readbacks], uniforms.buffer);
    return staging;
  }

  /** Waits for the device's answers and for the `earlier` batches, and then settles each check. */
  async #settle(batch: Batch, flags: Block | undefined, earlier: Promise<void>): Promise<void> {
    let words = new Uint32Array(0);
    try {
      if (flags) words = await this.map(flags, (contents) => new Uint32Array(contents).slice());
    } catch (cause) {
      batch.refusals.push(refusalOf([null, cause]));
    }
    batch.refusal = (await Promise.all(batch.refusals)).find(Boolean);
    if (batch.refusal !== undefined) {
      // We cannot tell which pipeline or buffer failed to be made, and an invalid one would fail
      // every batch that used it. So all cached ones are dropped, which also frees memory.
      this.#submitter.forgetPipelines();
      this.pool.generation++;
      void this.batch;
    }
    await earlier;
    for (const check of batch.checks) {
      // The flags of a batch that never ran mean nothing.
      check.fault = check.readsFlag && batch.refusal ? batch.refusal : check.findFault?.(words);
      check.findFault = undefined;
      if (check.readsFlag && check.flag) words = words.subarray(check.flag.bytes / 4);
    }
  }
}

/** `errors` has what each of `errorFilters` caught, in their order, or null. */
function refusalOf(errors: readonly unknown[]): Fault | undefined {
  const error = errors.find(Boolean);
  if (error === undefined) return undefined;
  return errors[0]
    ? { code: 'memory', message: `the GPU ran out of memory: ${messageOf(error)}` }
    : { code: 'device', message: `the GPU refused the work: ${messageOf(error)}` };
}
