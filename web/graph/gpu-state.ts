import { disposeAll } from '../runtime/lifetime.js';
import type { Tensor } from '../tensor.js';
import type { History } from './cost-model.js';
import type { Machine } from './machine.js';

/** What GPU runs keep for one program. */
export class GpuState {
  /** The constants that have been uploaded, by slot. */
  readonly constants: Map<number, Tensor> = new Map();
  history: History | undefined;

  free(): void {
    disposeAll(this.constants.values());
    this.constants.clear();
  }
}

export function stateOf(machine: Machine): GpuState {
  machine.gpuState ??= new GpuState();
  return machine.gpuState as GpuState;
}
