// Seeded inputs. An array is `{ data, shape, dtype }`, row-major; float16 data holds the bits.
import { toHalf } from './half.js';

export const sizeOf = (shape) => shape.reduce((size, dim) => size * dim, 1);

export const bytesOf = (arrays) =>
  Object.values(arrays).reduce((bytes, { data }) => bytes + data.byteLength, 0);

export function filled(shape, value) {
  return { data: new Float32Array(sizeOf(shape)).fill(value), shape, dtype: 'float32' };
}

export function widened(array, shape = array.shape) {
  if (array.dtype === 'int64') return { ...array, shape };
  const data = new BigInt64Array(array.data.length);
  for (let i = 0; i < data.length; i++) data[i] = BigInt(array.data[i]);
  return { data, shape, dtype: 'int64' };
}

/** Makes the same arrays on every host and in every run. */
export class Source {
  #state = 0x2545f491;

  /** Xorshift, in [0, 1). */
  next() {
    let x = this.#state;
    x ^= x << 13;
    x ^= x >>> 17;
    x ^= x << 5;
    this.#state = x;
    return (x >>> 0) / 2 ** 32;
  }

  /** Floats are multiples of 1/64, so their sums are exact in any order and checks can be tight. */
  values(shape, dtype = 'float32') {
    const data = new Float32Array(sizeOf(shape));
    const unit = dtype.startsWith('float') ? 1 / 64 : 1;
    for (let i = 0; i < data.length; i++) data[i] = (((this.next() * 256) | 0) - 128) * unit;
    if (dtype === 'int8') return { data: new Int8Array(data), shape, dtype };
    if (dtype === 'float16') return { data: new Uint16Array(data.map(toHalf)), shape, dtype };
    if (dtype === 'int64') return widened({ data: data.map((value) => value * 2 ** 26), shape });
    return { data, shape, dtype };
  }

  /** Float32 values, each made from a uniform draw. */
  floats(shape, fromDraw) {
    const array = filled(shape, 0);
    for (let i = 0; i < array.data.length; i++) array.data[i] = fromDraw(this.next());
    return array;
  }

  /** Indices below `limit`; `order` is 'uniform', 'sorted' or 'zipf'. */
  indices(shape, limit, { order = 'uniform', indexType = 'int32' } = {}) {
    const data = new Int32Array(sizeOf(shape));
    for (let i = 0; i < data.length; i++) {
      data[i] = order === 'zipf' ? this.#zipf(limit) : this.next() * limit;
    }
    if (order === 'sorted') data.sort();
    const array = { data, shape, dtype: 'int32' };
    return indexType === 'int64' ? widened(array) : array;
  }

  /** `[count, limits.length]` uniform coordinates. */
  coordinates(count, limits) {
    const data = new Int32Array(count * limits.length);
    for (let i = 0; i < data.length; i++) data[i] = this.next() * limits[i % limits.length];
    return { data, shape: [count, limits.length], dtype: 'int32' };
  }

  /** Rank r comes up about 1/r as often as the first. A prime stride parts the hot rows. */
  #zipf(limit) {
    const rank = Math.floor((limit + 1) ** this.next());
    return (rank * 1_000_003) % limit;
  }
}
