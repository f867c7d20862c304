// Leads a run whose steps are on both devices, and moves the tensors between them.
import type { RunForecast, StepForecast, StepLayout } from '#glue';
import { findOp, has, roleAt, traits } from '../runtime/schema.js';
import { bindings, checked } from '../runtime/wasm.js';
import { Tensor } from '../tensor.js';
import type { Place } from './explain.js';
import { type Launch, launchFused, launchStep } from './gpu-step.js';
import type { Machine } from './machine.js';

const op = 'runAsync';

/** Indices may stay on wasm, where they are checked at once, as long as the op has data too. */
function mayStayOnWasm(step: StepLayout, input: number, isFused: boolean): boolean {
  if (has(step, traits.broadcast)) return isFused;
  const roles = findOp(step.op)?.roles ?? [];
  return roleAt(roles, input) === 'indices' && roles.some((role) => role !== 'indices');
}

/** @internal Gives the outputs, on wasm. The tensors that are on wasm are in the C++ `execution`. */
export async function runMixed(
  { layout, residents }: Machine,
  forecast: RunForecast,
  places: readonly Place[],
): Promise<Tensor[]> {
  const { execution } = forecast;
  const onGpu: (Tensor | undefined)[] = [];
  const onlyOnGpu = new Set<number>();
  const neverMade = new Set([-1]);
  const chains: Launch[][] = [];
  // Everything that must be freed, however the run ends.
  const owned = new Set<Tensor>();
  const own = (tensor: Tensor): Tensor => {
    owned.add(tensor);
    return tensor;
  };
  const free = (tensor?: Tensor): void => {
    if (tensor && owned.delete(tensor)) tensor.dispose();
  };

  function fromWasm(slot: number): Tensor {
    return own(Tensor.adopt(checked(op, bindings.readSlot(execution, slot))));
  }

  async function download(slot: number): Promise<void> {
    if (!onlyOnGpu.delete(slot)) return;
    const copy = await (onGpu[slot] as Tensor).to('wasm');
    bindings.writeSlot(execution, slot, copy.handle);
    copy.dispose();
  }

  async function upload(slot: number): Promise<Tensor> {
    let tensor = onGpu[slot] ?? residents.get(slot);
    if (!tensor) {
      const source = fromWasm(slot);
      tensor = await source.to('webgpu');
      free(source);
      // A concurrent run may have brought the constant over in the meantime.
      if (layout.slots[slot]?.isConstant && !residents.has(slot)) residents.set(slot, tensor);
      else onGpu[slot] = own(tensor);
    }
    return own(tensor.alias(op));
  }

  async function runOnGpu(step: StepLayout, foreseen: StepForecast, isFused: boolean) {
    const inputs: (Tensor | undefined)[] = [];
    for (const [input, slot] of step.inputs.entries()) {
      const stays = mayStayOnWasm(step, input, isFused) && !onlyOnGpu.has(slot);
      inputs.push(neverMade.has(slot) ? undefined : stays ? fromWasm(slot) : await upload(slot));
    }
    const [output = 0] = step.outputs;
    const shape = forecast.shapes[output] as number[];
    const launch = { step, inputs, shape, foreseen };
    const launches = chains[step.chain] ?? [];
    launches.push(launch);
    if (isFused && !foreseen.fusion) {
      chains[step.chain] = launches;
      neverMade.add(output);
      return;
    }
    const results = isFused ? launchFused(launches) : launchStep(launch);
    step.outputs.forEach((slot, at) => {
      onGpu[slot] = own(results[at] as Tensor);
      onlyOnGpu.add(slot);
    });
    for (const done of launches) done.inputs.forEach(free);
  }

  try {
    for (const [at, step] of layout.steps.entries()) {
      const { onGpu: isOnGpu, fusion } = places[at] as Place;
      const reads = [...step.inputs, ...step.attrSources];
      if (isOnGpu) {
        await runOnGpu(step, forecast.steps[at] as StepForecast, fusion > 0);
        bindings.passStep(execution, at);
      } else {
        for (const slot of reads) await download(slot);
        checked(undefined, bindings.runStep(execution, at));
      }
      for (const slot of [...reads, ...step.outputs]) {
        if (layout.slots[slot]?.lastUse === at) free(onGpu[slot]);
      }
    }
    for (const slot of layout.outputs) await download(slot);
    const outputs = layout.outputs.map(fromWasm);
    for (const output of outputs) owned.delete(output);
    return outputs;
  } finally {
    owned.forEach(free);
  }
}
