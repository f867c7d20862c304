// One call of a compiled function. Its ops are recorded, and give deferred tensors, which have a
// dtype and a shape but no values. When the call ends, or `fn` needs values sooner, the recorded ops
// run as one program, and every deferred tensor that is still alive gets its values.
import type { DType } from '../dtypes.js';
import { StrewError } from '../errors.js';
import { noAttrs } from '../runtime/attrs.js';
import { blames } from '../runtime/blame.js';
import type { Flat } from '../runtime/flatten.js';
import { disposeAll, resourcesIn } from '../runtime/lifetime.js';
import { type Attrs, has, type OpSchema, traits } from '../runtime/schema.js';
import { type OpenTrace, tracing, withTrace } from '../runtime/tracing.js';
import { type Deferred, type Device, type Inputs, latestIdentity, Tensor } from '../tensor.js';
import { planResults } from './assemble.js';
import type { Executable } from './executable.js';
import { Feeds, storeNumber } from './feeds.js';
import { runOnGpu, runPlaced } from './placed-run.js';
import type { ProgramCache } from './program-cache.js';
import { Recorder, type ValueType } from './recording.js';

const noInputs: readonly number[] = [];

/** The result of a recorded op. */
class Result implements Deferred {
  constructor(
    readonly trace: Trace,
    /** Its number in the recording. */
    readonly value: number,
    readonly type: ValueType,
  ) {}

  get device(): Device {
    return this.type.device;
  }

  compute(): void {
    if (tracing.open !== this.trace) {
      const message =
        'compile: this tensor has no values until the `async` call that makes it is done';
      throw new StrewError('graph', `${message}; await that call first`);
    }
    this.trace.run();
  }

  share(): Tensor {
    return this.trace.defer(this);
  }
}

/** A lone plain number. It is copied to wasm only if an op that is not recorded reads it. */
class PlainNumber implements Deferred {
  readonly device = 'wasm';

  constructor(readonly number: Flat) {}

  compute(tensor: Tensor): void {
    tensor.takeValuesOf(storeNumber(this.number));
  }

  share(): Tensor {
    return Tensor.defer(this.number.dtype, this.number.shape, this);
  }
}

/** @internal */
export class Trace implements OpenTrace {
  // These describe the ops since the last run.
  #recorder: Recorder;
  #feeds = new Feeds();
  #valueCount = 0;
  #deferred: Tensor[] = [];

  /** Tensors with an identity up to this one existed before the call. */
  readonly #lastFromOutside = latestIdentity();

  constructor(
    readonly cache: ProgramCache,
    readonly args: readonly unknown[],
  ) {
    this.#recorder = new Recorder(cache.entries);
  }

  record(label: string, op: OpSchema, inputs: Inputs, attrs: Attrs): Tensor[] | undefined {
    if (has(op, traits.shapeFromValues)) return undefined;
    const values: number[] = [];
    const first = inputs[0] as Tensor;
    if (has(op, traits.ignoresValues) && first.device === 'wasm') {
      // Only the input's dtype and shape matter. A scalar in its place leaves it free to be fused away.
      values.push(this.#takeNumber({ shape: [], values: [0], dtype: first.dtype, isTyped: false }));
      attrs = { shape: first.dims, ...attrs };
    } else {
      for (const input of inputs) values.push(input === undefined ? -1 : this.#valueOf(input));
    }
    const { outputs } =
      this.#recorder.follow(op, attrs, values) ??
      this.#recorder.add({
        opcode: op,
        attrs,
        inputs: values,
        outputs: planResults(label, op, inputs, attrs),
        blames: inputs.map((input) => input && blames.get(input)),
      });
    return outputs.map((type) => this.defer(new Result(this, this.#valueCount++, type)));
  }

  recordInPlace(label: string, op: OpSchema, inputs: Inputs, attrs: Attrs): boolean {
    const target = inputs[0] as Tensor;
    const isOnOneDevice = inputs.every(
      (input) => input?.device !== 'webgpu' || target.device === 'webgpu',
    );
    if (!(target.deferred instanceof Result) || op.outputs.length > 1 || !isOnOneDevice) {
      // The recorded ops may hold the target's storage, and writing to shared storage would copy it.
      this.run();
      return false;
    }
    const [result] = this.record(label, op, inputs, attrs) as [Tensor];
    target.deferred = result.deferred;
    result.dispose();
    return true;
  }

  deferNumber(number: Flat): Tensor {
    return new PlainNumber(number).share();
  }

  /** A new tensor that will get the values of `result`. */
  defer(result: Result): Tensor {
    const tensor = Tensor.defer(result.type.dtype, result.type.dims, result);
    this.#deferred.push(tensor);
    return tensor;
  }

  /** Runs the ops that are recorded so far. If that fails, their results are disposed. */
  run(): void {
    const waiting = this.#waiting();
    try {
      fill(
        waiting,
        this.#start(waiting, (executable, feeds) => executable.run(feeds)),
      );
    } catch (error) {
      disposeAll(waiting);
      throw error;
    }
  }

  /** Likewise, with each step placed on WebGPU or wasm. */
  async runAsync(): Promise<void> {
    const waiting = this.#waiting();
    try {
      fill(
        waiting,
        await this.#start(waiting, (executable, feeds) => runPlaced(executable, feeds, 'auto')),
      );
    } catch (error) {
      disposeAll(waiting);
      throw error;
    }
  }

  #waiting(): Tensor[] {
    return this.#deferred.filter(({ life }) => !life.disposed);
  }

  /** For each feed, whether it is older than the call and yet is not among the arguments. */
  #findClosedOver(feeds: readonly Tensor[]): boolean[] {
    const passed = new Set(resourcesIn(this.args).map((each) => (each as Tensor).identity));
    return feeds.map(({ identity }) => identity <= this.#lastFromOutside && !passed.has(identity));
  }

  /** Ends the recording, starts its program, and begins a new recording for any later ops. */
  #start<Outputs>(
    waiting: readonly Tensor[],
    runOnWasm: (executable: Executable, feeds: Tensor[]) => Outputs,
  ): Outputs | Tensor[] {
    const recorder = this.#recorder;
    try {
      if (waiting.length === 0) return [];
      const inputs = waiting.map(({ deferred }) => (deferred as Result).value);
      if (!recorder.follow('return', noAttrs, inputs))
        recorder.add({ opcode: 'return', attrs: noAttrs, inputs, outputs: [] });
      const [executable, feeds] = this.cache.prepare(recorder.instructions, this.#feeds);
      executable.isClosedOver ??= this.#findClosedOver(feeds);
      if (!feeds.some(({ backing }) => backing)) return runOnWasm(executable, feeds);
      const places = waiting.map(({ device }) => device === 'webgpu');
      return withTrace(undefined, () => runOnGpu(executable, feeds, places));
    } finally {
      this.#feeds.free();
      this.#feeds = new Feeds();
      this.#recorder = new Recorder(this.cache.entries);
      this.#valueCount = 0;
      this.#deferred = [];
    }
  }

  /** The number of a tensor's values in the recording, which takes them in if they are from outside. */
  #valueOf(tensor: Tensor): number {
    const { deferred, dtype, dims } = tensor;
    if (deferred instanceof Result && deferred.trace === this) return deferred.value;
    if (deferred instanceof PlainNumber) return this.#takeNumber(deferred.number);
    const known = this.#feeds.find(tensor);
    if (known !== undefined) return known;
    this.#feeds.addTensor(tensor, this.#valueCount);
    return this.#take(tensor.device, dtype, dims);
  }

  #takeNumber(number: Flat): number {
    this.#feeds.list.push(number);
    return this.#take('number', number.dtype, number.shape);
  }

  #take(opcode: Device | 'number', dtype: DType, dims: readonly number[]): number {
    const attrs = { dtype, shape: dims };
    if (!this.#recorder.follow(opcode, attrs, noInputs)) {
      const device = opcode === 'number' ? 'wasm' : opcode;
      this.#recorder.add({ opcode, attrs, inputs: noInputs, outputs: [{ dtype, dims, device }] });
    }
    return this.#valueCount++;
  }
}

function fill(waiting: readonly Tensor[], outputs: readonly Tensor[]): void {
  waiting.forEach((tensor, at) => {
    tensor.takeValuesOf(outputs[at] as Tensor);
  });
}
