// Runs ops on the tensors of one GPU device. For each call it gets the plan from C++, checks where
// the inputs are and that the op has a kernel for their dtypes, and then calls the op's entry in
// ./ops.
import { StrewError } from '../errors.js';
import { rewording } from '../runtime/blame.js';
import { disposeAll, unscoped } from '../runtime/lifetime.js';
import { allocate } from '../runtime/raw.js';
import { type Attrs, inputName, type OpSchema } from '../runtime/schema.js';
import { rules } from '../runtime/tape.js';
import { sizeOf } from '../shapes.js';
import type { Backend, Inputs, Tensor } from '../tensor.js';
import { deviceError } from './acquire.js';
import { GpuBacking, storageOf } from './backing.js';
import { type Fault, firstFault } from './checks.js';
import type { Gpu } from './gpu.js';
import { Job, type Stored } from './job.js';
import { copy } from './kernels/move.js';
import { type Call, type GpuOp, newOutput, storedAt } from './ops/call.js';
import { gpuOps, isSetting, mayStayOnWasm, whyUnsupported } from './ops/index.js';
import { type PlannedOutput, planOf } from './plan.js';
import type { Region } from './regions/description.js';
import { type RegionInputs, runRegion } from './regions/launch.js';
import type { Storage } from './storage.js';
import { download, errorOf, lend, startUpload } from './transfer.js';

/**
 * A batch is submitted once it has this many commands, so that the GPU works while we encode more.
 */
const mostCommandsPerBatch = 128;
/**
 * An op with a result this large gets a batch to itself. It gains nothing from sharing one, and if
 * its allocation failed, every other result in the batch would be lost too.
 */
const leastElementsAlone = 2 ** 22;

function onAnotherDevice(subject: string): StrewError {
  return new StrewError('device', `${subject} another GPU device; move it with to('webgpu')`);
}

export class GpuBackend implements Backend {
  readonly download = download;
  readonly lend = lend;

  constructor(readonly gpu: Gpu) {}

  apply(op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[] {
    return this.#perform(op.name, op, inputs, attrs, false, (call) => {
      const results = [(gpuOps[op.name] as GpuOp).run(call)].flat();
      const checks = call.job.dependencies();
      for (const { data } of results) {
        // A result that shares an input's storage, as a reshape's does, keeps that storage's
        // checks.
        if (!inputs.some((input) => input && storageOf(input) === data)) data.checks = checks;
      }
      return this.#wrapAll(op.name, call.plan.outputs, results);
    });
  }

  /** Runs a region of a compiled program. Its outputs belong to no scope. */
  applyRegion(
    label: string,
    region: Region,
    { count, at }: RegionInputs,
    outputs: readonly PlannedOutput[],
  ): Tensor[] {
    const usableAt: RegionInputs['at'] = (slot, isIndex) => {
      const input = at(slot, isIndex);
      this.#checkUsable(label, `${label}: an input is on`, input);
      return input;
    };
    const isAlone = outputs.some(({ shape }) => sizeOf(shape) >= leastElementsAlone);
    return this.#withJob(new Job(label, this.gpu), isAlone, (job) => {
      const results = runRegion(job, region, { count, at: usableAt });
      return unscoped(() => this.#wrapAll(label, outputs, results));
    });
  }

  applyInPlace(label: string, op: OpSchema, inputs: Inputs, attrs: Attrs): void {
    this.#perform(label, op, inputs, attrs, true, (call) => {
      const { update } = gpuOps[op.name] as Required<GpuOp>;
      const { job } = call;
      const tensors = inputs.slice(0, op.outputs.length) as Tensor[];
      // A target whose storage something else also uses is copied first, and the copy is updated.
      let isCopied = false;
      const targets = tensors.map((x, slot) => {
        const old = storedAt(call, slot);
        if (old.data.references === 1 && inputs.lastIndexOf(x) === slot) return old;
        isCopied = true;
        const target = newOutput(call, slot);
        copy(job, target, old);
        target.data.checks = old.data.checks;
        return target;
      });
      const { accepted } = this.gpu.batch;
      // The update is all or nothing. If the device refuses the batch, none of it runs, so the
      // targets are intact unless they are copies that the batch should have made. If a kernel
      // finds bad input, its flag stops the update. An intact target reports the fault on its next
      // read only.
      const leavesIntact = (fault: Fault): boolean =>
        accepted.fault ? !isCopied : fault.isBadInput === true;
      const reportOnceIfIntact = (fault: Fault): Fault =>
        !fault.valuesIntact && leavesIntact(fault) ? { ...fault, valuesIntact: true } : fault;
      update(call, targets, () => job.anyFlag(job.dependencies()));
      const outcome = job.derive(job.dependencies(), undefined, reportOnceIfIntact);
      targets.forEach(({ data }, slot) => {
        data.checks = job.compact([...data.checks, outcome]);
        data.clearCache();
        ((tensors[slot] as Tensor).backing as GpuBacking).moveTo(data);
      });
    });
  }

  assign(op: string, target: Tensor, values: Tensor): void {
    const { gpu } = this;
    gpu.requireAlive(op);
    const present = storageOf(values);
    if (present !== undefined && present.gpu !== gpu) throw onAnotherDevice(`${op}: data is on`);
    const storage = present?.retain() ?? startUpload(op, gpu, values);
    (target.backing as GpuBacking).moveTo(storage);
    storage.release();
  }

  unreadable(op: string): Error {
    const advice = "use `await t.read()` or `await t.to('wasm')`";
    return new StrewError('device', `${op}: the tensor is on webgpu; ${advice}`);
  }

  /**
   * A GPU copy of a wasm tensor, made without waiting. If the upload fails, reading the copy
   * throws.
   */
  put(op: string, tensor: Tensor): Tensor {
    const storage = startUpload(op, this.gpu, tensor);
    try {
      return this.wrap(op, tensor.dtype, tensor.dims, storage);
    } finally {
      storage.release();
    }
  }

  /** A new tensor that holds `storage`. */
  wrap(op: string, dtype: Tensor['dtype'], shape: readonly number[], storage: Storage): Tensor {
    const backing = new GpuBacking(this, storage);
    try {
      return allocate(op, dtype, shape, backing);
    } catch (error) {
      backing.release();
      throw error;
    }
  }

  #wrapAll(op: string, planned: readonly PlannedOutput[], results: readonly Stored[]): Tensor[] {
    const outputs: Tensor[] = [];
    try {
      for (const [slot, { data }] of results.entries()) {
        const { dtype, shape } = planned[slot] as PlannedOutput;
        outputs.push(this.wrap(op, dtype, shape, data));
      }
    } catch (error) {
      disposeAll(outputs);
      throw error;
    }
    return outputs;
  }

  #checkPlacement(label: string, op: OpSchema, input: Tensor, slot: number): void {
    const subject = `${label}: ${inputName(op.inputs, slot)} is on`;
    if (storageOf(input) && isSetting(op, slot)) {
      const advice = "pass plain numbers, or move it with `await t.to('wasm')`";
      throw new StrewError('device', `${subject} webgpu, but is read on wasm; ${advice}`);
    }
    this.#checkUsable(label, subject, input);
    // These may stay on wasm: plain JavaScript values, what gradient rules make, indices and
    // settings.
    if (storageOf(input) || input.isPlain || rules.running > 0 || mayStayOnWasm(op, slot)) return;
    const advice = "move it with `await t.to('webgpu')`, or the others with `to('wasm')`";
    throw new StrewError('device', `${subject} wasm, but other inputs are on webgpu; ${advice}`);
  }

  #checkUsable(label: string, subject: string, input: Tensor): void {
    const storage = storageOf(input);
    if (storage === undefined) return;
    storage.gpu.requireAlive(label);
    if (storage.gpu !== this.gpu) throw onAnotherDevice(subject);
    // The result of a refused batch may have an invalid buffer, and binding that would fail this
    // batch too.
    const fault = firstFault(storage.checks);
    if (fault && !fault.isBadInput && !fault.valuesIntact) throw errorOf(label, fault);
  }

  #perform<T>(
    label: string,
    op: OpSchema,
    inputs: Inputs,
    attrs: Attrs,
    isInPlace: boolean,
    run: (call: Call) => T,
  ): T {
    const plan = planOf(label, op, inputs, attrs);
    inputs.forEach((input, slot) => {
      if (input !== undefined) this.#checkPlacement(label, op, input, slot);
    });
    const reason = whyUnsupported(
      op,
      inputs.map((input) => input?.dtype),
      plan.dtype,
    );
    if (reason !== undefined) {
      throw new StrewError(
        'device',
        `${label}: ${reason}; move the inputs with \`await t.to('wasm')\``,
      );
    }

    const isAlone = !isInPlace && sizeOf(plan.shape) >= leastElementsAlone;
    return this.#withJob(new Job(label, this.gpu, rewording(op, inputs)), isAlone, (job) => {
      for (const input of inputs) {
        const storage = input && storageOf(input);
        if (storage) job.use(storage);
      }
      return run({ job, op, inputs, attrs, plan });
    });
  }

  #withJob<T>(job: Job, isAlone: boolean, run: (job: Job) => T): T {
    const { gpu } = this;
    if (isAlone) void gpu.submit();
    try {
      return run(job);
    } catch (cause) {
      if (cause instanceof StrewError) cause.message = job.reword(cause.message);
      throw deviceError(job.op, cause);
    } finally {
      job.end();
      if (isAlone || gpu.batch.commands.length >= mostCommandsPerBatch) void gpu.submit();
    }
  }
}
