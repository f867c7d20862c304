// A region as C++ describes it, in src/graph/gpu_region.cc. src/regions/instruction.h says what each
// opcode does, and which of these fields it reads.
import type { DType } from '../../dtypes.js';
import type { Addressing } from '../plan.js';

/** The indices of a `resolve`, as the op that they belong to knows them. */
export interface Indices {
  readonly op: string;
  readonly name: string;
  readonly dims: readonly number[];
  readonly bounds: string;
  readonly addressing: Addressing;
}

/** The bits of one element. */
export type Words = readonly [low: number, high: number];

/** An enumerator is given by its number, and web/generated/boundary.ts has its name. */
export interface Instruction {
  readonly opcode: number;
  readonly dtype: DType;
  readonly size: number;
  readonly rows: number;
  readonly operands: readonly number[];
  readonly input: number;
  readonly output: number;
  readonly constant: Words;
  readonly fill: Words;
  readonly function: readonly [kind: number, unary: number, binary: number];
  readonly split: readonly [outer: number, length: number, inner: number];
  readonly columns: readonly [first: number, count: number, stride: number];
  readonly reduce: string;
  /** The bits of a float32. */
  readonly leastNorm: number;
  readonly indices?: Indices;
}

export interface Region {
  /** The C++ `GpuRegion`, which lives as long as the run's stage does. */
  readonly handle: number;
  /** Its instructions, as JSON. */
  readonly description: string;
}
