// Quantised tables, and the search for nearest rows.

import { bitsOf, cast } from './dtypes.js';
import * as indexing from './indexing.js';
import { build, Refusal, range, sizeOf } from './plain.js';

const { abs, fround, hypot, max, min, round } = Math;
const { isNaN: isNotANumber } = Number;

const rowsOf = ({ shape, data }) => {
  const width = shape.at(-1);
  return range(sizeOf(shape.slice(0, -1))).map((row) => data.slice(row * width, (row + 1) * width));
};
const floats = (shape, data) => ({ dtype: 'float32', shape, data });

// Float64 stays so, for finite differences.
const roundingOf = (...tensors) =>
  tensors.some((tensor) => tensor?.isProbed) ? (value) => value : fround;

export function dequantize({ codes, scales, biases, bits = 8 }) {
  const single = roundingOf(scales, biases);
  const of = (values, row) => single(Number(values?.data[values.data.length === 1 ? 0 : row] ?? 0));
  const [rows, bytes] = codes.shape;
  const table = build('float32', [rows, (bytes * 8) / bits], ([row, column]) => {
    const byte = codes.data[row * bytes + ((column * bits) >> 3)];
    const code = bits === 8 ? byte : (byte >> (4 * (column % 2))) & 15;
    return single(single(code * of(scales, row)) + of(biases, row));
  });
  return single === fround ? table : { ...table, dtype: 'float64', isProbed: true };
}

const roundToEven = (value) => (abs(value % 1) === 0.5 ? 2 * round(value / 2) : round(value));

export function quantize(x, { bits = 8 } = {}) {
  const [count, width] = x.shape;
  if (x.shape.length !== 2 || width === 0 || (bits === 4 && width % 2 === 1)) {
    throw new Refusal('shape', 'it needs a matrix');
  }
  const rows = rowsOf(cast(x, 'float32'));
  const biases = rows.map((row) => (bits === 8 ? 0 : min(...row)));
  const scales = rows.map((row, i) =>
    fround(bits === 8 ? max(...row.map(abs)) / 127 : fround(max(...row) - biases[i]) / 15),
  );
  const steps = rows.flatMap((row, i) =>
    row.map((value) => roundToEven(fround(fround(value - biases[i]) / scales[i]))),
  );
  const rest = { scales: floats([count], scales), bits };
  if (bits === 8) return { codes: cast(floats(x.shape, steps), 'int8'), ...rest };
  const pairs = range(steps.length / 2).map((i) => steps[2 * i] + 16 * steps[2 * i + 1]);
  const codes = cast(floats([count, width / 2], pairs), 'uint8');
  return { codes, ...rest, biases: floats([count], biases) };
}

export const valuesOf = (table) => (table.codes ? dequantize(table) : table);

const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);
const lengthOf = (row) => (row.some(isNotANumber) ? NaN : hypot(...row));
const METRICS = {
  dot,
  cosine: (a, b) => dot(a, b) / (lengthOf(a) || 1) / (lengthOf(b) || 1),
  l2: (a, b) => lengthOf(a.map((value, i) => value - b[i])),
};

export function nearest(given, queries, k, { metric = 'dot', mask } = {}) {
  if (k < 0) throw new Refusal('argument', 'k is negative');
  const table = valuesOf(given);
  const isWide = table.dtype !== 'float32' && bitsOf(table.dtype) >= 32;
  const single = isWide ? (value) => value : roundingOf(table, queries);
  const read = (x) => rowsOf(cast(x, single === fround ? 'float32' : 'float64'));
  const rows = read(table);
  const sign = metric === 'l2' ? 1 : -1;
  const places = read(queries).flatMap((query) => {
    const best = rows
      .map((row, index) => ({ index, value: single(METRICS[metric](row, query)) }))
      .filter(({ index, value }) => Number(mask?.data[index] ?? 1) !== 0 && !isNotANumber(value))
      .sort((a, b) => sign * (a.value - b.value || 0));
    return range(k).map((place) => best[place] ?? { index: -1, value: sign * Infinity });
  });
  const shape = queries.shape.with(-1, k);
  return {
    values: {
      dtype: isWide ? 'float64' : 'float32',
      shape,
      data: places.map(({ value }) => value),
    },
    indices: { dtype: 'int32', shape, data: places.map(({ index }) => index) },
  };
}

export const gather = (table, ...rest) => indexing.gather(valuesOf(table), ...rest);
