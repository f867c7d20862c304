// Builders for searches and bags on a table of some `format`: float32, float16, int8 or 4-bit.
import { show } from './sizes.js';

const bitsOf = (format) => (format === '4-bit' ? 4 : 8);

/** Scales are powers of two and biases eighths, so that sums stay exact. */
function tableOf(source, [rows, width], format) {
  if (format.startsWith('float')) return { x: source.values([rows, width], format) };
  const scales = source.floats([rows], (draw) => (draw < 0.5 ? 1 / 64 : 1 / 128));
  if (format === 'int8') return { x: source.values([rows, width], 'int8'), scales };
  const { data, shape } = source.values([rows, width / 2], 'int8');
  const biases = source.floats([rows], (draw) => -Math.floor(draw * 2) / 8);
  return { x: { data: new Uint8Array(data.buffer), shape, dtype: 'uint8' }, scales, biases };
}

const fitted = ([rows, width], format) => [rows, format === '4-bit' ? width + (width % 2) : width];

export function nearest(k, given, format, { metric = 'dot', queries } = {}) {
  const shape = fitted(given, format);
  const batch = queries ? `, ${queries} queries` : '';
  return {
    op: 'nearest',
    name: `nearest ${k} of ${show(shape)}, ${format}, ${metric}${batch}`,
    options: { k, metric, bits: bitsOf(format) },
    outputs: ['values', 'indices'],
    tolerance: 1e-5,
    make: (source) => ({
      data: {
        ...tableOf(source, shape, format),
        queries: source.floats(queries ? [queries, shape[1]] : [shape[1]], (draw) => draw - 0.5),
      },
    }),
  };
}

/** The same search among a scattered `share` of the rows, which a `mask` or a list `among` gives. */
export function filtered(row, share, by) {
  return {
    ...row,
    name: `${row.name}, ${100 * share}% by ${by}`,
    streams: false,
    make(source) {
      const { data } = row.make(source);
      const [rows] = data.x.shape;
      const flags = Uint8Array.from({ length: rows }, () => source.next() < share);
      if (by === 'mask')
        return { data: { ...data, mask: { data: flags, shape: [rows], dtype: 'bool' } } };
      const ids = Int32Array.from(flags.keys()).filter((id) => flags[id]);
      return { data, indices: { among: { data: ids, shape: [ids.length], dtype: 'int32' } } };
    },
  };
}

export function bags(count, length, given, format) {
  const shape = fitted(given, format);
  return {
    op: 'tableBags',
    name: `embeddingBag ${count} bags of ${length} from ${show(shape)}, ${format} table`,
    options: { bits: bitsOf(format) },
    gathered: (count * length * shape[1] * bitsOf(format)) / 8,
    tolerance: format === 'float16' ? 2 ** -10 : undefined,
    make: (source) => ({
      data: tableOf(source, shape, format),
      indices: { ids: source.indices([count, length], shape[0]) },
    }),
  };
}
