// The errands of a run that C++ leads: moving tensors between the devices, and launching steps.
import type { Errand, PortInfo } from '#glue';
import type { DType } from '../dtypes.js';
import { info } from '../init.js';
import { withShape } from '../ops/reshape.js';
import { dispatch } from '../runtime/dispatch.js';
import { type Attrs, findOp, type OpSchema, ops } from '../runtime/schema.js';
import { bindings, checked } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import { whyUnsupported } from '../webgpu/ops/index.js';
import { pacesFor } from './cost-model.js';
import type { FeedList, Machine } from './machine.js';

const op = 'runAsync';

/** @internal */
export class MixedRun {
  readonly #handle: number;
  readonly #host: object;
  /** By slot; constants are the machine's. */
  readonly #onGpu = new Map<number, Tensor>();
  /** What the present errand has made for its own use. */
  readonly #temporaries: Tensor[] = [];

  constructor(
    readonly machine: Machine,
    feeds: FeedList,
    isForced: boolean,
  ) {
    machine.feed(feeds);
    this.#handle = checked(undefined, bindings.startRun(machine.handle));
    this.#host = {
      paces: pacesFor(info().threads),
      isForced,
      runs: machine.asyncRuns,
      hasKernel: (name: string, inputs: DType[], result: DType) =>
        whyUnsupported(findOp(name), inputs, result) === undefined,
      holds: (slot: number) => this.#onGpu.has(slot) || machine.residents.has(slot),
    };
  }

  /** Runs the steps on wasm that come before the next errand. */
  advance(): Errand {
    return checked(undefined, bindings.advanceRun(this.#handle, this.#host));
  }

  async do(errand: Errand): Promise<void> {
    for (const slot of errand.frees) {
      this.#onGpu.get(slot)?.dispose();
      this.#onGpu.delete(slot);
    }
    for (const slot of errand.downloads) {
      const copy = this.#borrow(await (this.#onGpu.get(slot) as Tensor).to('wasm'));
      bindings.writeSlot(this.#handle, slot, copy.handle);
    }
    if (errand.op) await this.#launch(errand);
    for (const tensor of this.#temporaries.splice(0)) tensor.dispose();
  }

  /** The outputs, on wasm. */
  finish(): Tensor[] {
    checked(undefined, bindings.finishRun(this.#handle));
    return this.machine.takeOutputs();
  }

  free(): void {
    for (const tensor of [...this.#onGpu.values(), ...this.#temporaries]) tensor.dispose();
    bindings.releaseRun(this.#handle);
  }

  #borrow(tensor: Tensor): Tensor {
    this.#temporaries.push(tensor);
    return tensor;
  }

  async #input({ slot, shape, isUploaded, isConstant }: PortInfo): Promise<Tensor> {
    const { residents } = this.machine;
    let tensor = isUploaded ? (this.#onGpu.get(slot) ?? residents.get(slot)) : undefined;
    if (!tensor) {
      tensor = this.#borrow(Tensor.adopt(checked(op, bindings.readSlot(this.#handle, slot))));
      if (isUploaded) {
        tensor = await tensor.to('webgpu');
        // A concurrent run may have brought the constant over in the meantime.
        (isConstant && !residents.has(slot) ? residents : this.#onGpu).set(slot, tensor);
      }
    }
    return this.#borrow(withShape(tensor, shape));
  }

  async #launch(errand: Errand): Promise<void> {
    const inputs: (Tensor | undefined)[] = [];
    for (const port of errand.inputs) {
      inputs.push(port.slot < 0 ? undefined : await this.#input(port));
    }
    const schema = findOp(errand.op) as OpSchema;
    const attrs = errand.attrs as Attrs;
    // The planned shape has no -1 or 0 left to work out.
    const { shape } = errand.outputs[0] as PortInfo;
    const results =
      schema === ops.reshape
        ? [withShape(inputs[0] as Tensor, shape)]
        : dispatch(schema, inputs, attrs.shape ? { ...attrs, shape } : attrs);
    errand.outputs.forEach(({ slot }, at) => {
      this.#onGpu.set(slot, results[at] as Tensor);
    });
  }
}
