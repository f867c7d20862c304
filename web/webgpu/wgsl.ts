// What kernels are written with. A kernel is a WGSL body and the buffers that it uses; shader.ts
// adds the rest. The body reaches each buffer through generated functions, which hide its dtype,
// and whether it is too large for one binding. Its text comes from the functions of text.ts.
import { bytesPerElement, type DType, isFloat } from '../dtypes.js';
import type { Span } from './checks.js';
import { printedOnce, wgsl } from './text.js';

/** The largest size that every device allows, those in compatibility mode included. */
export const workgroupSize = 128;

export type Scalar = 'f32' | 'i32' | 'u32';
/** How many elements a thread loads at a time: a scalar, or a vec4. */
export type Lanes = 1 | 4;

/** An operand. `data` is its buffer; or, for a single element from wasm, that element's bits. */
export interface Value {
  readonly dtype: DType;
  readonly size: number;
  readonly data: Span | number;
}

/**
 * An array as a kernel sees it. If it is named `x`, then `x(i)` reads an item and `set_x(i, bits)`
 * writes one.
 */
export interface KernelArray {
  readonly data: Span | number;
  /** The size of one item. An item of less than 4 bytes is read into the low bits of a u32. */
  readonly bytes: number;
  readonly writes?: boolean;
  /** If true, `data` is the word at which the items start in the array `pack` (see pack.ts). */
  readonly isPacked?: boolean;
  /** If true, `x(i)` reads the first item whatever `i` is. */
  readonly repeatsFirst?: boolean;
  /**
   * The type that `x(i)` returns, and an expression for it in terms of the item's raw bits, `r`.
   */
  readonly decode?: readonly [string, string];
}

export interface Kernel {
  readonly threads: number;
  /**
   * About how many loads one thread makes, if it has a loop. The launch is split among dispatches
   * by this (see commands.ts). A workgroup is never split, so a thread's loops must be bounded too.
   */
  readonly work?: number;
  readonly arrays: Readonly<Record<string, KernelArray | undefined>>;
  /** Bound as the array `atomics`. If it is a check's flag, the body can call `raise(word, value)`. */
  readonly atomics?: Span | undefined;
  /**
   * The u32 members of the uniform `p`. Sizes go here and not in the text, so one pipeline serves
   * all sizes.
   */
  readonly params?: Readonly<Record<string, number | boolean>>;
  /**
   * `p.axes`: up to 16 axes, each a length and three strides. `walk` turns a position into three
   * offsets.
   */
  readonly axes?: readonly (readonly number[])[] | undefined;
  readonly declarations?: string;
  /**
   * Runs for each thread. `i` is the thread's number, and it is thread `localId` of workgroup
   * `group`.
   */
  readonly body: string;
  /** No thread runs the body if this flag is raised. */
  readonly unless?: Span | undefined;
  /**
   * Set if the body has barriers. Every thread of a workgroup must reach those, even if `i >=
   * p.threads`.
   */
  readonly cooperative?: boolean;
  /**
   * Set if the body uses subgroups, which the device must have (see `Gpu.subgroupSize`). The threads
   * of a subgroup then have consecutive values of `localId`.
   */
  readonly subgroups?: boolean;
}

export function scalarOf(dtype: DType): Scalar {
  return isFloat(dtype) ? 'f32' : dtype[0] === 'i' ? 'i32' : 'u32';
}

export function vectorOf(scalar: Scalar, lanes: number): string {
  return lanes > 1 ? wgsl`vec${lanes}<${scalar}>` : scalar;
}

/** Four if rows of this width divide into vec4s, which makes each load 16 bytes wide. */
export function lanesFor(width: number): Lanes {
  return width % 4 === 0 ? 4 : 1;
}

/**
 * An array of raw bits. Moves use this, because WGSL's floats may lose NaN payloads, subnormals and
 * -0.
 */
export function bits(data: Span | number, bytes = 4, writes = false): KernelArray {
  return { data, bytes, writes };
}

/**
 * An array that reads `lanes` elements at a time, converted to `scalar`. An element has `width`
 * bits, up to 32.
 */
export function numbers(
  { data, dtype }: Value,
  lanes: Lanes,
  scalar = scalarOf(dtype),
  width = 8 * bytesPerElement(dtype),
): KernelArray {
  const decode = [vectorOf(scalar, lanes), decoded(dtype, lanes, scalar, width)] as const;
  return { data, bytes: (width * lanes) / 8, decode };
}

const decoded = printedOnce((dtype: DType, lanes: Lanes, scalar: Scalar, width: number) => {
  let own = `bitcast<${vectorOf(scalarOf(dtype), lanes)}>(r)`;
  if (dtype === 'float16') {
    own = lanes > 1 ? 'vec4f(unpack2x16float(r.x), unpack2x16float(r.y))' : 'unpack2x16float(r).x';
  } else if (width < 32) {
    const word = dtype === 'int8' ? 'i32(r)' : 'r';
    own = `extractBits(${lanes > 1 ? `vec4(${word}) >> (vec4u(0, 1, 2, 3) * ${width})` : word}, 0, ${width})`;
  }
  return `${vectorOf(scalar, lanes)}(${own})`;
});

/**
 * A WGSL test for NaN. It looks at the bits, since a shader compiler may assume that no float is
 * NaN.
 */
export function isNan(value: string, lanes: Lanes): string {
  const words = vectorOf('u32', lanes);
  return wgsl`((bitcast<${words}>(${value}) << ${words}(1)) > ${words}(0xff000000))`;
}

/**
 * `value`, or 0 where `cotangent` is 0: no gradient flows there, even beside an infinity or NaN.
 */
export function unlessZeroCotangent(cotangent: string, value: string, lanes: Lanes): string {
  const [floats, words] = [vectorOf('f32', lanes), vectorOf('u32', lanes)];
  const isZero = wgsl`(bitcast<${words}>(${floats}(${cotangent})) << ${words}(1)) == ${words}()`;
  return wgsl`select(${value}, ${floats}(), ${isZero})`;
}

export function floatBits(value: number): number {
  return new Uint32Array(Float32Array.of(value).buffer)[0] as number;
}

/** A JavaScript number as a float32 operand. */
export function scalarFloat(value: number): Value {
  return { dtype: 'float32', size: 1, data: floatBits(value) };
}

/**
 * WGSL for a binary search from `first` up to `end`. `key` is an expression for the item at
 * `middle`, and `before` is a condition on `key`. Afterwards `low` is the first position where that
 * is false.
 */
export function search(first: string, end: string, before: string, key: string): string {
  return wgsl`
    var low = ${first};
    var high = ${end};
    while (low < high) {
      let middle = (low + high) / 2;
      let key = ${key};
      if (${before}) { low = middle + 1; } else { high = middle; }
    }`;
}

/** A WGSL expression that reduces `a` with the later value `b`. For min and max, a NaN wins. */
export function combine(reduce: string, scalar: Scalar, lanes: Lanes, a = 'a', b = 'b'): string {
  if (reduce !== 'min' && reduce !== 'max') {
    return reduce === 'replace' ? b : wgsl`${a} ${reduce === 'prod' ? '*' : '+'} ${b}`;
  }
  const plain = wgsl`${reduce}(${a}, ${b})`;
  if (scalar !== 'f32') return plain;
  return wgsl`select(select(${plain}, ${b}, ${isNan(b, lanes)}), ${a}, ${isNan(a, lanes)})`;
}

export const mostAxes = 16;
