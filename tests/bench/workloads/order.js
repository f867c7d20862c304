// Builders for the ops that order, count and bin.
import { sizeOf, widened } from './arrays.js';
import { show } from './sizes.js';

const row = (op, name, make, more) => ({
  op,
  name: `${op} ${name}`,
  make,
  streams: false,
  ...more,
});

/** Bell-shaped, so that neither exponents nor bins are filled evenly. */
const bell = (source, shape) =>
  source.floats(shape, (draw) => draw + source.next() + source.next() - 1.5);

export const sorting = (op, count) =>
  row(op, `${count} floats`, (source) => ({ data: { x: bell(source, [count]) } }));

export function topk(k, shape, order) {
  const make = (source) => {
    const x = bell(source, shape);
    if (order === 'ascending') x.data.sort();
    return { data: { x } };
  };
  const name = `${k} of ${show(shape)}${order ? `, ${order}` : ''}`;
  return row('topk', name, make, { options: { k }, outputs: ['values', 'indices'] });
}

/** `count` draws from `pool` integers, which lie all over their dtype unless they are `dense`. */
export function unique(count, pool, { dtype = 'int32', dense = false } = {}) {
  const make = (source) => {
    const x = source.indices([count], pool);
    if (!dense) {
      const values = source.indices([pool], 2 ** 32).data;
      x.data = x.data.map((draw) => values[draw]);
    }
    if (dtype === 'int32') return { data: { x } };
    const wide = widened(x);
    if (!dense) wide.data = wide.data.map((value) => value * 0x9e3779b97f4a7c15n);
    return { data: { x: wide } };
  };
  const name = `${count} ${dtype} among ${pool}${dense ? ', dense' : ''}`;
  return row('unique', name, make, { outputs: ['values', 'inverse', 'counts'] });
}

export function histogram(count, bins, { dtype = 'float32', reduce } = {}) {
  const make = (source) => {
    const points = bell(source, [count, 2]);
    if (dtype === 'float64') Object.assign(points, { data: new Float64Array(points.data), dtype });
    return { data: { points, ...(reduce && { weights: source.values([count]) }) } };
  };
  const name = `${count} ${dtype} points in ${show(bins)}${reduce ? `, ${reduce}` : ''}`;
  return row('histogram', name, make, { options: { bins, range: [-1.1, 1.2], reduce } });
}

export const cumsum = (count) =>
  row('cumsum', `${count} floats`, (source) => ({ data: { x: source.values([count]) } }));

export const searchSorted = (count, length) =>
  row('searchSorted', `${count} among ${length}`, (source) => {
    const sorted = bell(source, [length]);
    sorted.data.sort();
    return { data: { sorted, x: bell(source, [count]) } };
  });

export function segmentArgmax(shape, count) {
  const make = (source) => ({
    data: { x: bell(source, shape) },
    indices: { ids: source.indices([shape[0]], count) },
  });
  const options = { count, width: sizeOf(shape.slice(1)) };
  return row('segmentArgmax', `${show(shape)} into ${count}`, make, { options });
}
