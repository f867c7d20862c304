// What this browser lets strew use, and why not where it does not.
import { info, tensor } from 'strew';

export interface Feature {
  /** What is in use, or `Off`. */
  summary: string;
  /** Why it is off, or a caution about it. */
  note?: string;
  isOn: boolean;
}

export interface Machine {
  threads: Feature & { count: number };
  webgpu: Feature & { isSoftware: boolean };
}

const off = (note: string): Feature => ({ summary: 'Off', note, isOn: false });

function probeThreads(): Machine['threads'] {
  const count = navigator.hardwareConcurrency || 1;
  if (!crossOriginIsolated) {
    const cause = isSecureContext
      ? 'this server does not send the COOP and COEP headers'
      : 'this page is not on HTTPS or localhost';
    return { ...off(`Threads need shared memory, and ${cause}.`), count: 1 };
  }
  if (count === 1) return { ...off('Threads are off: the browser reports one core.'), count };
  return { summary: `${count} threads`, isOn: true, count };
}

function whyNoGpu(): string {
  if (!isSecureContext) return 'WebGPU needs HTTPS or localhost.';
  return navigator.gpu ? 'This browser offers no WebGPU adapter.' : 'This browser has no WebGPU.';
}

async function probeGpu(): Promise<Machine['webgpu']> {
  // strew asks for an adapter when the first tensor moves.
  using probe = tensor(0);
  await probe.to('webgpu').then(
    (moved) => moved.dispose(),
    () => {},
  );
  const adapter = info().webgpu;
  if (adapter === null) return { ...off(whyNoGpu()), isSoftware: false };
  const name =
    adapter.description || `${adapter.vendor} ${adapter.architecture}`.trim() || 'Unnamed adapter';
  if (!adapter.isFallbackAdapter) return { summary: name, isOn: true, isSoftware: false };
  const note = 'The WebGPU adapter is software: its times say nothing about a GPU.';
  return { summary: `${name} (software)`, note, isOn: true, isSoftware: true };
}

let probed: Promise<Machine> | undefined;

/** Needs `init()`. */
export function thisMachine(): Promise<Machine> {
  probed ??= probeGpu().then((webgpu) => ({ threads: probeThreads(), webgpu }));
  return probed;
}

/** The notes on `features`, as one paragraph. */
export const notesOn = (...features: Feature[]): string =>
  features.flatMap(({ note }) => note ?? []).join(' ');
