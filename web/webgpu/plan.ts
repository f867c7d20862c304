// C++ plans every call, whichever device runs it, so that each shape rule exists once. This file
// reads the plan out of the wasm heap for the GPU's kernels. src/ops/op.h explains its fields.
import type { DType } from '../dtypes.js';
import {
  addressingLayout,
  planLayout,
  splitLayout,
  walkLayout,
  walkOperandCount,
} from '../generated/boundary.js';
import { outputOf, writeCall } from '../runtime/dispatch.js';
import { type Attrs, attrSchemas, type OpSchema } from '../runtime/schema.js';
import { bindings, checked, maxRank, wordAt } from '../runtime/wasm.js';
import { dimsAt, dtypeAt, type Inputs } from '../tensor.js';

/**
 * A strided loop: for each axis, its length, followed by the stride of each of up to three
 * operands.
 */
export type Axes = readonly (readonly [number, ...number[]])[];

/** The indices `[batches, picks, depth]` address a table `[batches, planes, rows, width]`. */
export interface Addressing {
  readonly batches: number;
  readonly planes: number;
  readonly rows: number;
  readonly picks: number;
  readonly width: number;
  readonly depth: number;
  readonly firstAxis: number;
  /**
   * For each of the `depth` coordinates of an index, the length and stride of the axis it
   * addresses.
   */
  readonly coordinates: Axes;
  readonly base: Axes;
}

export interface PlannedOutput {
  readonly dtype: DType;
  readonly shape: number[];
}

/** The `dtype` and `shape` of a plan are those of its first output. */
export interface Plan extends PlannedOutput {
  readonly outputs: readonly PlannedOutput[];
  readonly index: Addressing;
  readonly source: Addressing;
  readonly reduce: string;
  readonly walks: readonly [Axes, Axes];
  readonly offset: number;
  readonly split: readonly [outer: number, length: number, inner: number];
}

/** Zips `arrays` of 32-bit words, given by their addresses: row k has the k-th word of each. */
function readColumns(length: number, ...arrays: number[]): Axes {
  return Array.from({ length }, (_, k) => arrays.map((array) => wordAt(array + 4 * k)) as [number]);
}

function readWalk(at: number): Axes {
  const strides = Array.from(
    { length: walkOperandCount },
    (_, operand) => at + walkLayout.strides + 4 * maxRank * operand,
  );
  return readColumns(wordAt(at + walkLayout.rank), at + walkLayout.dims, ...strides);
}

function readAddressing(at: number): Addressing {
  const layout = addressingLayout;
  const depth = wordAt(at + layout.depth);
  return {
    batches: wordAt(at + layout.batches),
    planes: wordAt(at + layout.planes),
    rows: wordAt(at + layout.rows),
    picks: wordAt(at + layout.picks),
    width: wordAt(at + layout.width),
    depth,
    firstAxis: wordAt(at + layout.first_axis),
    coordinates: readColumns(depth, at + layout.sizes, at + layout.strides),
    base: readWalk(at + layout.base),
  };
}

export function readOutput(at: number): PlannedOutput {
  return { dtype: dtypeAt(at), shape: dimsAt(at) };
}

/** Throws the error that the op would on wasm, if its shapes, dtypes or attributes are wrong. */
export function planOf(label: string, op: OpSchema, inputs: Inputs, attrs: Attrs): Plan {
  const longList = writeCall(label, op, inputs, attrs);
  try {
    const at = checked(label, bindings._strew_plan(op.number, inputs.length)) >>> 0;
    const outputs = op.outputs.map((_, output) => readOutput(outputOf(inputs, output)));
    const split = (field: number): number => wordAt(at + planLayout.split + field);
    return {
      ...(outputs[0] as PlannedOutput),
      outputs,
      index: readAddressing(at + planLayout.index),
      source: readAddressing(at + planLayout.source),
      reduce: attrSchemas.reduce?.choices[wordAt(at + planLayout.reduce)] as string,
      walks: [readWalk(at + planLayout.walks), readWalk(at + planLayout.walks + walkLayout.bytes)],
      offset: wordAt(at + planLayout.offset),
      split: [split(splitLayout.outer), split(splitLayout.length), split(splitLayout.inner)],
    };
  } finally {
    longList?.dispose();
  }
}
