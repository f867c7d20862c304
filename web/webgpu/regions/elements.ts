// WGSL for the four elements that a thread works on at a time, and for their positions.
//
// Whatever their dtype, the elements travel as a vec4u of their bits, so a gather or a slice keeps
// every bit. Only a function reads them as numbers. A 64-bit input is an array of four vec2u.
import { bytesPerElement, type DType } from '../../dtypes.js';
import { scalarOf } from '../wgsl.js';

/**
 * Where the four elements are in their node.
 * - `'run'`: side by side from `text`, a multiple of 4. The last ones may lie past the node's end.
 * - `'same'`: all at `text`.
 * - `'lanes'`: at the four positions of the vec4u `text`.
 */
export interface Positions {
  readonly kind: 'run' | 'same' | 'lanes';
  readonly text: string;
}

/** The elements in `item`, which holds four of them as they lie in a buffer. */
export function unpacked(dtype: DType, item: string): string {
  const bytes = bytesPerElement(dtype);
  if (bytes === 1) return `(vec4(${item}) >> vec4u(0, 8, 16, 24)) & vec4u(0xff)`;
  return bytes === 2 ? `(${item}.xxyy >> vec4u(0, 16, 0, 16)) & vec4u(0xffff)` : item;
}

export function packed(dtype: DType, elements: string): string {
  const bytes = bytesPerElement(dtype);
  if (bytes === 1) return `dot(${elements}, vec4u(1, 0x100, 0x10000, 0x1000000))`;
  return bytes === 2 ? `${elements}.xz | (${elements}.yw << vec2u(16))` : elements;
}

/** The elements as a vector of `scalar`. */
export function asNumbers(dtype: DType, elements: string, scalar = scalarOf(dtype)): string {
  const width = 8 * bytesPerElement(dtype);
  if (width === 64) return elements;
  let own = `bitcast<vec4<${scalarOf(dtype)}>>(${elements})`;
  if (dtype === 'float16') {
    const pairs = `(${packed(dtype, elements)})`;
    own = `vec4f(unpack2x16float(${pairs}.x), unpack2x16float(${pairs}.y))`;
  } else if (width < 32) {
    own = `extractBits(${own}, 0, ${width})`;
  }
  return `vec4<${scalar}>(${own})`;
}

/** The bits of `numbers` once they are converted to `dtype`. For float16 it needs `toHalves`. */
export function asElements(dtype: DType, numbers: string): string {
  if (dtype === 'bool') return `vec4u(vec4<bool>(${numbers}))`;
  if (dtype === 'float16') return unpacked(dtype, `toHalves(vec4f(${numbers}))`);
  return `bitcast<vec4u>(vec4<${scalarOf(dtype)}>(${numbers}))`;
}
