import { StrewError } from '../errors.js';
import { toTensor } from '../runtime/convert.js';
import { scope } from '../runtime/lifetime.js';
import { badArgument, checkOptions } from '../runtime/options.js';
import { showShape } from '../shapes.js';
import type { Tensor } from '../tensor.js';
import { div, sub } from './arithmetic.js';
import { cast } from './cast.js';
import { clip } from './clip.js';
import { concat } from './concat.js';
import { abs, round } from './functions.js';
import { matmul } from './matmul.js';
import { max, min } from './reductions.js';
import { withShape } from './reshape.js';
import { slice } from './slice.js';
import type { WholeTable } from './tables.js';
import type { TensorLike } from './types.js';

/** Options of {@link quantize}. */
export interface QuantizeOptions {
  /** 8, the default, or 4. */
  bits?: number | undefined;
}

const op = 'quantize';
const eachRow = { axes: 1, keepDims: true };
/**
 * Rows are quantised in blocks of about this many elements, so the float32 temporaries stay small.
 */
const elementsAtOnce = 2 ** 17;

/** The int8 codes and the scales of a block of rows. */
function toBytes(x: Tensor): Tensor[] {
  const scales = div(max(abs(x), eachRow), 127);
  return [cast(round(div(x, scales)), 'int8'), scales];
}

/** The 4-bit codes, the scales and the biases of a block of rows. */
function toNibbles(x: Tensor): Tensor[] {
  const [rows, width] = x.dims as [number, number];
  const biases = min(x, eachRow);
  const scales = div(sub(max(x, eachRow), biases), 15);
  const codes = clip(round(div(sub(x, biases), scales)), 0, 15);
  // The product with [1, 16] packs each pair of codes into one byte, with the first in the low
  // bits.
  return [cast(matmul(withShape(codes, [rows, width / 2, 2]), [1, 16]), 'uint8'), scales, biases];
}

/**
 * Quantises the rows of a matrix, each with its own float32 scale. With 8 bits, the codes are int8,
 * symmetric about 0, and there are no `biases`. With 4 bits, the codes span each row from its
 * minimum, which is its bias, to its maximum.
 */
export function quantize(x: TensorLike, options?: QuantizeOptions): WholeTable {
  checkOptions(op, options, ['bits']);
  const { bits = 8 } = options ?? {};
  if (bits !== 8 && bits !== 4) throw badArgument(op, 'bits', bits, '8 or 4');
  return scope(() => {
    const matrix = toTensor(op, 'x', x);
    const { dims } = matrix;
    const [rows, width] = dims as [number, number];
    if (dims.length !== 2 || width === 0 || (width * bits) % 8 !== 0) {
      const wanted = 'needs two axes, and a width above 0 that is even for 4 bits';
      throw new StrewError('shape', `${op}: x has shape ${showShape(dims)}, but ${wanted}`);
    }
    const step = Math.ceil(elementsAtOnce / width);
    const blocks = Array.from({ length: Math.ceil(rows / step) || 1 }, (_, at) =>
      scope(() =>
        (bits === 8 ? toBytes : toNibbles)(
          cast(slice(matrix, [at * step], [(at + 1) * step]), 'float32'),
        ),
      ),
    );
    const joined = (part: number): Tensor => concat(blocks.map((block) => block[part] as Tensor));
    const table = { codes: joined(0), scales: withShape(joined(1), [rows]), bits };
    return bits === 8 ? table : { ...table, biases: withShape(joined(2), [rows]) };
  });
}
