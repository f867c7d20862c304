// The race runs the benchmark's own inputs and loops. demo/site/benchmark.js supplies this module.
declare module 'demo:benchmark' {
  import type * as strew from 'strew';

  export type Values = Float32Array | Int32Array;
  /** A job's sizes by name. */
  export type Sizes = Record<string, number>;
  /** Scales one of the benchmark's counts to the size of a run. */
  export type Scale = (count: number) => number;
  type Arrays = Record<string, { data: Values; shape: number[] }>;
  type Tensors = Record<string, strew.Tensor>;

  /** Makes seeded arrays. */
  export class Source {}

  export interface Job {
    options: Sizes & { kind: string };
    make(source: Source): { data: Arrays; indices: Arrays };
  }

  export function narrowJobs(scale: Scale): Job[];
  export function wideJobs(scale: Scale, scaleWidth: Scale): Job[];

  /** By kind. */
  export const NARROW_JOBS: Record<
    string,
    { run(ops: typeof strew, inputs: Tensors, sizes: Sizes): { result: strew.Tensor } }
  >;

  /** By kind. Each allocates its arrays, and gives the call to time. */
  export const JOB_LOOPS: Record<
    string,
    (sizes: Sizes) => (...inputs: Record<string, Values>[]) => { result: Float32Array }
  >;
}
