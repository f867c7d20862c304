// WebGPU's code is a file of its own (web/webgpu-bundle.ts), which this loads on first use.
import { host } from '#host';
import { messageOf, StrewError } from '../errors.js';

/**
 * What that file provides. The two refer to each other: this imports it, and it then calls back.
 */
export type WebGpu = import('../webgpu-bundle.js').Provided;

let webGpu: WebGpu | undefined;
let loading: Promise<unknown> | undefined;

/** The file calls this when it runs, whether `loadWebGpu` or the program itself has imported it. */
export function provideWebGpu(provided: WebGpu): void {
  webGpu ??= provided;
}

/** Undefined until the file has run. It has, if any tensor is on the GPU. */
export const loadedWebGpu = (): WebGpu | undefined => webGpu;

/** A failure is a `device` error of `op`, after which the next call tries again. */
export async function loadWebGpu(op: string): Promise<WebGpu> {
  if (webGpu) return webGpu;
  try {
    loading ??= host.importWebGpu();
    await loading;
    if (!webGpu) throw new Error('it belongs to another copy of strew');
    return webGpu;
  } catch (cause) {
    loading = undefined;
    const problem = `could not load WebGPU's code (${messageOf(cause)})`;
    const advice = "try again, or import 'strew/webgpu' to load it at start-up";
    throw new StrewError('device', `${op}: ${problem}; ${advice}`, { cause });
  }
}
