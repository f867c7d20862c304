/** The WebGPU adapter in use. */
export interface AdapterInfo {
  vendor: string;
  architecture: string;
  device: string;
  description: string;
  /** True for a software adapter. */
  isFallbackAdapter: boolean;
}
