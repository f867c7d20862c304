// float16 bits for finite values, since Node 20 has no Float16Array.

/** Exact for zero and for normal values that float16 holds, which is all that the inputs use. */
export function toHalf(value) {
  if (value === 0) return 0;
  const exponent = Math.floor(Math.log2(Math.abs(value)));
  const fraction = (Math.abs(value) / 2 ** exponent - 1) * 1024;
  return (value < 0 ? 0x8000 : 0) | ((exponent + 15) << 10) | fraction;
}

function fromHalf(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  const magnitude = exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
  return bits & 0x8000 ? -magnitude : magnitude;
}

/** The value of each bit pattern. */
export const HALF_VALUES = Float32Array.from({ length: 65536 }, (_, bits) => fromHalf(bits));

/** Decodes float16 bits, the only use of Uint16Array here, and passes other data through. */
export function decoded(data) {
  if (!(data instanceof Uint16Array)) return data;
  const values = new Float32Array(data.length);
  for (let i = 0; i < data.length; i++) values[i] = HALF_VALUES[data[i]];
  return values;
}
