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

/** The set of rows that `given` names for each of `count` queries, or undefined. */
function rowSets(given, count, rows, bounds) {
  if (given === undefined) return undefined;
  const { ids = given, offsets } = given;
  const table = { dtype: 'int32', shape: [rows], data: range(rows) };
  const picked = ids.data.map((id) => {
    if (Number(id) === -1) return -1;
    return indexing.gather(table, { ...ids, shape: [], data: [id] }, { bounds, fill: -1 }).data[0];
  });
  const length = ids.shape.at(-1);
  const listOf = (query) => {
    if (offsets) return picked.slice(...offsets.data.slice(query, query + 2).map(Number));
    return ids.shape.length === 1 ? picked : picked.slice(query * length, (query + 1) * length);
  };
  return range(count).map((query) => new Set(listOf(query)));
}

/** The dtype of a search, how it rounds, and all the matches of each query, best first. */
function search(given, queries, { metric, mask, among, exclude, bounds }) {
  const table = valuesOf(given);
  const isWide = table.dtype !== 'float32' && bitsOf(table.dtype) >= 32;
  const single = isWide ? (value) => value : roundingOf(table, queries);
  const read = (x) => rowsOf(cast(x, single === fround ? 'float32' : 'float64'));
  const [rows, wanted] = [read(table), read(queries)];
  const [only, without] = [among, exclude].map((ids) =>
    rowSets(ids, wanted.length, rows.length, bounds),
  );
  const passes = (query, row) =>
    Number(mask?.data[(mask.shape.length > 1 ? query * rows.length : 0) + row] ?? 1) !== 0 &&
    (only?.[query].has(row) ?? true) &&
    !without?.[query].has(row);
  const sign = metric === 'l2' ? 1 : -1;
  const matches = wanted.map((query, to) =>
    rows
      .map((row, index) => ({ index, to, value: single(METRICS[metric](row, query)) }))
      .filter(({ index, value }) => passes(to, index) && !isNotANumber(value))
      .sort((a, b) => sign * (a.value - b.value || 0)),
  );
  return { dtype: isWide ? 'float64' : 'float32', single, sign, matches };
}

const columnOf = (matches, key, dtype, shape = [matches.length]) => ({
  dtype,
  shape,
  data: matches.map((match) => match[key]),
});

export function nearest(table, queries, k, { metric = 'dot', ...filter } = {}) {
  if (k < 0) throw new Refusal('argument', 'k is negative');
  const { dtype, sign, matches } = search(table, queries, { metric, ...filter });
  const places = matches.flatMap((best) =>
    range(k).map((place) => best[place] ?? { index: -1, value: sign * Infinity }),
  );
  const shape = queries.shape.with(-1, k);
  return {
    values: columnOf(places, 'value', dtype, shape),
    indices: columnOf(places, 'index', 'int32', shape),
  };
}

export function within(table, queries, radius, { metric = 'l2', limit, ...filter } = {}) {
  if (limit < 0 || (metric === 'l2' && radius < 0)) throw new Refusal('argument', 'it is negative');
  const { dtype, single, sign, matches } = search(table, queries, { metric, ...filter });
  const pairs = matches.flatMap((best) =>
    best.filter(({ value }) => sign * value <= sign * single(radius)).slice(0, limit),
  );
  return {
    values: columnOf(pairs, 'value', dtype),
    from: columnOf(pairs, 'index', 'int32'),
    to: columnOf(pairs, 'to', 'int32'),
  };
}

export const gather = (table, ...rest) => indexing.gather(valuesOf(table), ...rest);
