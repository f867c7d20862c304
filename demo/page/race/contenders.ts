import type { Machine } from '../shared/machine.js';
import type { Engine } from './worker.js';

export interface Contender {
  label: string;
  colour: string;
  /** Absent where this machine cannot run it. */
  engine: Engine | undefined;
}

/** Milliseconds for a call, or what went wrong. */
export type Result = number | Error;

/** The loop comes first, since the others are measured against it. */
export function contendersOn({ threads, webgpu }: Machine): Contender[] {
  return [
    { label: 'JS loop', colour: 'var(--hue-4)', engine: 'loop' },
    { label: 'wasm', colour: 'var(--hue-0)', engine: { device: 'wasm', threads: 1 } },
    {
      label: threads.isOn ? threads.summary : 'Threads',
      colour: 'var(--hue-3)',
      engine: threads.isOn ? { device: 'wasm', threads: threads.count } : undefined,
    },
    {
      label: webgpu.isSoftware ? 'WebGPU (software)' : 'WebGPU',
      colour: 'var(--hue-1)',
      engine: webgpu.isOn ? { device: 'webgpu', threads: 1 } : undefined,
    },
  ];
}
