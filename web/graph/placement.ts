// Which steps go to a GPU: those that have kernels and pass each other tensors are placed as one.
import { bytesPerElement } from '../dtypes.js';
import { ops } from '../runtime/schema.js';
import { sizeOf } from '../shapes.js';
import { whyUnsupported } from '../webgpu/ops/index.js';
import { type History, timeOnGpu, timeOnWasm } from './cost-model.js';
import type { Choice, Port, Step } from './steps.js';

/** Estimates in microseconds, before any correction. */
export interface Times {
  gpu: number;
  wasm: number;
}

/** Connected steps. One that has been merged names the other. */
interface Group extends Times {
  into?: Group;
}

function rootOf(group: Group): Group {
  let root = group;
  // Halving the path keeps a long chain cheap.
  for (; root.into; root = root.into) root.into = root.into.into ?? root.into;
  return root;
}

/** Adds to `total` what the steps should take where they go. */
export function place(
  steps: readonly Step[],
  { costs, runs, gpu: correction, wasmFactor }: History,
  isForced: boolean,
  isOnGpu: (slot: number) => unknown,
  total: Times,
): Choice[] {
  const makers = new Map<number | undefined, Group>();
  const homeOf = (port: Port | undefined): Group | undefined =>
    makers.has(port?.slot) ? rootOf(makers.get(port?.slot) as Group) : undefined;
  // A value moves once, however many read it.
  const moved = new Set<number>();
  function move(port: Port | undefined, payer: Group | undefined): void {
    if (!port || !payer || moved.has(port.slot) || isOnGpu(port.slot)) return;
    moved.add(port.slot);
    // A constant's upload is shared among as many runs to come as there have been.
    const bytes = (sizeOf(port.shape) * bytesPerElement(port.dtype)) / (port.isConstant ? runs : 1);
    payer.gpu += bytes * costs.transfer;
  }

  const groups = steps.map((step): Group | string => {
    const { op, inputs, outputs } = step;
    const isView = op === ops.reshape;
    const wasm = isView ? 0 : timeOnWasm(step);
    const dtypes = inputs.map((port) => port?.dtype);
    const obstacle = whyUnsupported(op, dtypes, (outputs[0] as Port).dtype)
      ? `${op.name} has no WebGPU kernel for these dtypes`
      : isView && !isForced && !homeOf(inputs[0]) && 'it only reshapes a wasm tensor';
    if (obstacle) {
      for (const port of inputs) move(port, homeOf(port));
      total.wasm += wasm;
      return obstacle;
    }
    const group: Group = { gpu: isView ? 0 : timeOnGpu(step, costs), wasm };
    for (const port of inputs) {
      const home = homeOf(port);
      if (!home) move(port, group);
      if (!home || home === group) continue;
      group.gpu += home.gpu;
      group.wasm += home.wasm;
      home.into = group;
    }
    for (const port of outputs) {
      makers.set(port.slot, group);
      if (port.isKept) move(port, group);
    }
    return group;
  });

  return groups.map((group) => {
    if (typeof group === 'string') return [false, group];
    if (isForced) return [true, "device is 'webgpu'"];
    const root = rootOf(group);
    const withWait = root.gpu + costs.roundTrip;
    const [gpu, wasm] = [withWait * correction.factor, root.wasm * wasmFactor];
    if (root === group && gpu < wasm) total.gpu += withWait;
    else if (root === group) total.wasm += root.wasm;
    const times = `${Math.ceil(gpu)} µs on WebGPU with transfers, and ${Math.ceil(wasm)} µs on wasm`;
    return [gpu < wasm, `its group is estimated at ${times}`];
  });
}
