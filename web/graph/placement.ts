// Which steps of a run go to the GPU: connected steps that have kernels are placed as a whole.
import type { RunForecast, StepForecast, StepLayout } from '#glue';
import { bytesPerElement, type DType, dtypeNames } from '../dtypes.js';
import { info } from '../init.js';
import { type Attrs, findOp, has, ops, traits } from '../runtime/schema.js';
import { sizeOf } from '../shapes.js';
import { whyUnsupported } from '../webgpu/ops/index.js';
import { downloadTime, gpuTime, uploadTime, wasmTime } from './cost-model.js';
import type { Place } from './explain.js';
import type { Machine } from './machine.js';

/** Connected steps, with their estimated times. One that has been merged names the other. */
interface Group {
  gpu: number;
  wasm: number;
  merged?: Group;
}

function rootOf(group: Group): Group {
  let root = group;
  while (root.merged) {
    root.merged = root.merged.merged ?? root.merged;
    root = root.merged;
  }
  return root;
}

/** @internal A place for each step. */
export function place(machine: Machine, forecast: RunForecast, isForced: boolean): Place[] {
  const { slots, steps, outputs } = machine.layout;
  const { threads } = info();
  const shapeOf = (slot = -1): number[] => forecast.shapes[slot] ?? [0];
  const dtypeOf = (slot: number): DType | undefined => dtypeNames[slots[slot]?.dtype ?? -1];
  const bytesOf = (slot = -1): number =>
    sizeOf(shapeOf(slot)) * bytesPerElement(dtypeOf(slot) ?? 'bool');

  // A chain stays together, so one step's obstacle is that of all, and its last says how it fuses.
  const chainObstacles: (string | undefined)[] = [];
  const chainEnds: StepForecast[] = [];
  const makers: (StepLayout | undefined)[] = [];
  const obstacles = steps.map((step, at) => {
    const foreseen = forecast.steps[at] as StepForecast;
    const op = has(step, traits.view) ? ops.reshape : findOp(step.op);
    let obstacle: string | undefined;
    if (!foreseen.attrs) obstacle = `the shape of ${step.label} depends on values of the run`;
    if (whyUnsupported(op, step.inputs.map(dtypeOf), dtypeOf(step.outputs[0] as number) as DType)) {
      obstacle = `${step.op} has no WebGPU kernel for these dtypes`;
    }
    for (const slot of step.outputs) makers[slot] = step;
    if (step.chain < 0) return obstacle;
    chainObstacles[step.chain] ??= obstacle;
    chainEnds[step.chain] = foreseen;
    return obstacle;
  });
  const fusionOf = ({ chain }: StepLayout, onGpu: boolean): number => {
    const end = chainEnds[chain];
    return end && (end.hasEagerForm || !onGpu) ? end.fusion : 0;
  };

  /** The memory that a step touches. Of a table, that is only the rows that are picked. */
  function trafficOf(step: StepLayout, onGpu: boolean, isEnd: boolean): number {
    const { chain, inputs } = step;
    const made = step.outputs.reduce((bytes, slot) => bytes + bytesOf(slot), 0);
    const isFused = fusionOf(step, onGpu) > 0;
    const sizes = inputs.map((slot) =>
      isFused && makers[slot]?.chain === chain ? 0 : bytesOf(slot),
    );
    if (has(step, traits.gather)) sizes[0] = made;
    if (has(step, traits.reducesPicks)) {
      sizes[0] = (bytesOf(inputs[0]) / (shapeOf(inputs[0])[0] || 1)) * sizeOf(shapeOf(inputs[1]));
    }
    return sizes.reduce((a, b) => a + b, isFused && !isEnd ? 0 : made);
  }

  // The group that makes each slot and, for one that has to move, the group that last paid for it.
  const homes: (Group | undefined)[] = [];
  const payers: Group[] = [];
  const transfers: [Group, slot: number, time: number][] = [];
  const download = (slot: number): void => {
    const home = homes[slot];
    if (home) transfers.push([home, slot, downloadTime(bytesOf(slot))]);
  };
  const groups = steps.map((step, at) => {
    const { inputs } = step;
    const isView = has(step, traits.view);
    const [first = -1] = inputs;
    obstacles[at] ??= chainObstacles[step.chain];
    if (isView && !isForced && !homes[first]) obstacles[at] ??= 'it only reshapes a wasm tensor';
    if (obstacles[at]) {
      for (const slot of [...inputs, ...step.attrSources]) download(slot);
      return undefined;
    }
    const group: Group = { gpu: 0, wasm: 0 };
    if (!isView) {
      const { transposeA } = (forecast.steps[at] as StepForecast).attrs as Attrs;
      const depth = has(step, traits.matrixProduct) ? shapeOf(first).at(transposeA ? -2 : -1) : 0;
      const flops = 2 * (depth ?? 1) * sizeOf(shapeOf(step.outputs[0]));
      const isEnd = chainEnds[step.chain] === forecast.steps[at];
      group.gpu = gpuTime(trafficOf(step, true, isEnd), flops);
      group.wasm = wasmTime(trafficOf(step, false, isEnd), flops, threads);
    }
    for (const slot of inputs) {
      const home = homes[slot] && rootOf(homes[slot]);
      if (home && home !== group) {
        group.gpu += home.gpu;
        group.wasm += home.wasm;
        home.merged = group;
      } else if (!home && slot >= 0 && !machine.residents.has(slot)) {
        // A constant's upload is shared among as many runs to come as there have been.
        const shares = slots[slot]?.isConstant ? machine.asyncRuns : 1;
        transfers.push([group, slot, uploadTime(bytesOf(slot)) / shares]);
      }
    }
    for (const slot of step.outputs) homes[slot] = group;
    return group;
  });
  outputs.forEach(download);
  for (const [group, slot, time] of transfers) {
    const payer = rootOf(group);
    if (payers[slot] !== payer) payer.gpu += time;
    payers[slot] = payer;
  }

  return steps.map((step, at) => {
    const { gpu = 0, wasm = 0 } = groups[at] ? rootOf(groups[at]) : {};
    const onGpu = !obstacles[at] && (isForced || gpu < wasm);
    const estimate = `its group is estimated at ${Math.ceil(gpu)} µs on WebGPU with transfers, and ${Math.ceil(wasm)} µs on wasm`;
    const reason = obstacles[at] ?? (isForced ? "device is 'webgpu'" : estimate);
    return { onGpu, reason, fusion: fusionOf(step, onGpu) };
  });
}
