// Where devices come from. This is the one file of web/webgpu whose code is in the core download.

let gpuOption: object | undefined;

/** Takes the `gpu` option of `init`. Nothing touches it before a tensor moves there. */
export function useGpu(gpu: object): void {
  gpuOption = gpu;
}

/** The `GPU` or `GPUDevice` to get a device from. Undefined on a host without WebGPU. */
export const gpuSource = (): object | undefined => gpuOption ?? globalThis.navigator?.gpu;
