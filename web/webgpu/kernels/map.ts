// Element-wise kernels, with broadcasting. A thread computes four adjacent results.
import { bytesPerElement, type DType } from '../../dtypes.js';
import type { Job, Stored } from '../job.js';
import type { Axes } from '../plan.js';
import { printedOnce, wgsl } from '../text.js';
import {
  bits,
  type KernelArray,
  numbers,
  type Scalar,
  scalarOf,
  type Value,
  vectorOf,
} from '../wgsl.js';

export interface Expression {
  /**
   * WGSL for four results, from the operands `a`, `b`, `c` and `d`. Each of those is a vector of
   * four elements, except that a 64-bit operand, for which WGSL has no type, is an array of four
   * `vec2u`.
   */
  readonly result: string;
  /** The type that each operand is converted to. By default it keeps its own. */
  readonly scalars?: readonly (Scalar | undefined)[];
  readonly declarations?: string | undefined;
}

/** An element-wise function, as eager calls and regions both print it. */
export type Formula = (operands: readonly DType[], result: DType) => Expression;

/** Its `result` may also use `first`, the position of the first of the four. */
export interface Mapping extends Expression {
  /** `axes` has strides for only three, so a fourth must be one element or have the output's size. */
  readonly operands: readonly Value[];
  /** The operands' strides along the output's axes. Needed if an operand is broadcast. */
  readonly axes?: Axes | undefined;
}

/**
 * Packs four floats as float16. It rounds to nearest even and overflows to infinity, which
 * `pack2x16float` need not.
 */
export const toHalves = `
fn toHalves(value: vec4f) -> vec2u {
  let raw = bitcast<vec4u>(value);
  let size = raw & vec4u(0x7fffffff);
  let rounded = (size - 0x37fff001 + ((size >> vec4u(13)) & vec4u(1))) >> vec4u(13);
  var h = select(min(rounded, vec4u(0x7c00)), vec4u(round(abs(value) * 16777216)), size < vec4u(0x38800000));
  h = select(h, vec4u(0x7e00), size > vec4u(0x7f800000)) | ((raw ^ size) >> vec4u(16));
  return h.xz | (h.yw << vec2u(16));
}`;

/** A WGSL expression for the bits that store the four results `y`. */
function encoded({ dtype }: Value): string {
  if (dtype === 'bool') return 'dot(vec4u(vec4<bool>(y)), vec4u(1, 0x100, 0x10000, 0x1000000))';
  if (dtype === 'float16') return 'toHalves(vec4f(y))';
  return wgsl`bitcast<vec4u>(${vectorOf(scalarOf(dtype), 4)}(y))`;
}

/**
 * Where a thread finds its four elements of an operand: at the same place as its results; as one
 * element for all results; in a row, side by side or all the same; or each on its own.
 */
type Access = 'alike' | 'single' | 'run' | 'repeated' | 'apart';

const printLoad = printedOnce((slot: number, access: Access, type: string) => {
  const offset = (k: number): string => `walk(min(first + ${k}, p.last), 0, p.rank)[${slot}]`;
  const position = { alike: 'i', single: 0, run: `${offset(0)} / 4`, repeated: offset(0) };
  const lane = (k: number) => `in${slot}(${access === 'apart' ? offset(k) : position[access]})`;
  const lanes = [0, 1, 2, 3].map(lane);
  const load = type === 'array' ? lanes : `vec4(${access === 'apart' ? lanes : lanes[0]})`;
  return `let ${'abcd'[slot]} = ${type}(${load});`;
});

function accessOf({ size, dtype }: Value, out: Value, axes: Axes, slot: number): Access {
  if (size === 1) return 'single';
  if (bytesPerElement(dtype) === 8) return 'apart';
  if (size === out.size) return 'alike';
  const [length = 0, ...strides] = axes.at(-1) ?? [];
  // A thread's four results may lie in two rows.
  if (axes.length > 1 && length % 4 > 0) return 'apart';
  return strides[slot] === 0 ? 'repeated' : 'run';
}

/** Computes `out` element-wise. */
export function map(job: Job, out: Stored, mapping: Mapping): void {
  const { operands, scalars = [], axes = [], result, declarations = '' } = mapping;
  const arrays: Record<string, KernelArray> = {};
  const [a = '', b = '', c = '', d = ''] = operands.map((operand, slot) => {
    const access = accessOf(operand, out, axes, slot);
    const isWide = bytesPerElement(operand.dtype) === 8;
    const lanes = access === 'alike' || access === 'run' ? 4 : 1;
    arrays[`in${slot}`] = isWide ? bits(operand.data, 8) : numbers(operand, lanes);
    const scalar = scalars[slot] ?? scalarOf(operand.dtype);
    return printLoad(slot, access, isWide ? 'array' : vectorOf(scalar, 4));
  });
  job.launch({
    threads: Math.ceil(out.size / 4),
    arrays: { ...arrays, out: bits(out.data, 4 * bytesPerElement(out.dtype), true) },
    params: { last: out.size - 1 },
    axes,
    declarations: wgsl`${declarations} ${out.dtype === 'float16' ? toHalves : ''}`,
    body: wgsl`
      let first = 4 * i;
      ${a} ${b} ${c} ${d}
      let y = ${result};
      set_out(i, ${encoded(out)});`,
  });
}

/** Converts `value` to `dtype`, with no check: `dtype` must be able to hold it. */
export function convert(job: Job, value: Stored, dtype: Value['dtype']): Stored {
  if (value.dtype === dtype) return value;
  const out = job.allocate(dtype, value.size);
  map(job, out, { operands: [value], result: 'a' });
  return out;
}
