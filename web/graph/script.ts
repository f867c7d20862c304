// What a trace has recorded. Its program is only a cache: when memory is short it goes, and the
// script builds it again without calling the function, whose closure may have changed since.
import type { DType } from '../dtypes.js';
import { writeCall } from '../runtime/dispatch.js';
import type { Attrs, OpSchema } from '../runtime/schema.js';
import { bindings, checked } from '../runtime/wasm.js';
import { Builder } from './builder.js';
import { Constant } from './constant.js';
import type { Machine } from './machine.js';

/** Those that have a program, the oldest first. */
const built = new Set<Script>();

/** C++ calls this from within an allocation that would fail, so it must not allocate there. */
function reclaim(): boolean {
  for (const script of built) {
    if (script.machine?.isBusy) continue;
    script.shed();
    return true;
  }
  return Constant.evictOne();
}

/** @internal */
export class Script {
  readonly inputs: [name: string, dtype: DType, shape: readonly number[]][] = [];
  /** Each has the place that it was met in, which `prune` may leave empty. */
  readonly constants: ([name: string, Constant, shape: readonly number[]] | undefined)[] = [];
  calls: [op: OpSchema, inputs: string[], outputs: string[], attrs: Attrs][] = [];
  readonly outputs: string[] = [];
  machine: Machine | undefined;

  constructor() {
    Object.assign(bindings, { reclaim });
  }

  /** Forgets what the outputs do not need. */
  prune(): void {
    const needed = new Set(this.outputs);
    this.calls = this.calls
      .reverse()
      .filter(([, inputs, outputs]) => {
        const isNeeded = outputs.some((name) => needed.has(name));
        if (isNeeded) for (const name of inputs) needed.add(name);
        return isNeeded;
      })
      .reverse();
    this.constants.forEach((entry, at) => {
      if (entry === undefined || needed.has(entry[0])) return;
      entry[1].release();
      this.constants[at] = undefined;
    });
  }

  /** Makes the program, which shares with that of `sibling` the constants that fold alike. */
  build(sibling?: Script): Machine {
    const builder = new Builder('compile');
    try {
      const nodes = new Map<string, { handle: number }>();
      const note = (name: string) => nodes.set(name, { handle: nodes.size + 1 });
      for (const input of this.inputs) {
        builder.input(...input, 'NCHW');
        note(input[0]);
      }
      this.constants.forEach((entry, at) => {
        if (entry === undefined) return;
        const tensor = entry[1].tensor(entry[2]);
        try {
          checked('compile', bindings._strew_add_constant(builder.handle, tensor.handle, at));
          note(entry[0]);
        } finally {
          tensor.dispose();
        }
      });
      for (const [op, inputs, outputs, attrs] of this.calls) {
        const longList = writeCall(
          'compile',
          op,
          inputs.map((name) => nodes.get(name)),
          attrs,
        );
        try {
          const first = Number(outputs[0]?.slice(1));
          checked(
            undefined,
            bindings._strew_add_call(builder.handle, op.number, inputs.length, first),
          );
          outputs.forEach(note);
        } finally {
          longList?.dispose();
        }
      }
      const machine = builder.compile(this.outputs);
      if (sibling?.machine) bindings.shareConstants(machine.handle, sibling.machine.handle);
      built.add(this);
      this.machine = machine;
      return machine;
    } finally {
      builder.free();
    }
  }

  shed(): void {
    built.delete(this);
    this.machine?.release();
    this.machine = undefined;
  }

  free(): void {
    this.shed();
    for (const entry of this.constants.splice(0)) entry?.[1].release();
  }
}
