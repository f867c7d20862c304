// Kernels that move elements of any dtype, bit for bit.
import { bytesPerElement } from '../../dtypes.js';
import type { Job, Stored } from '../job.js';
import { bits, type Kernel, type Value, vectorOf } from '../wgsl.js';

/** How many elements move as one: as many as divide `run` and fit in 16 bytes. */
export function unitFor({ dtype }: Value, run: number): number {
  let unit = 16 / bytesPerElement(dtype);
  while (run % unit !== 0) unit /= 2;
  return unit;
}

type Lookup = Pick<Kernel, 'params' | 'axes'> & {
  readonly ports?: Kernel['ports'];
  /** Returns the unit of `x` that becomes unit `i` of the output, or SKIPPED for the fill. */
  readonly source: string;
  /** Eight bytes that repeat the fill, as two words. The default is zeros. */
  readonly fill?: readonly number[] | undefined;
};

/** Fills `out` from `x`, `unit` elements at a time. */
export function pull(job: Job, out: Stored, x: Value, unit: number, lookup: Lookup): void {
  const bytes = unit * bytesPerElement(out.dtype);
  // A thread writes whole words, so it packs narrower units.
  const wordBytes = Math.max(bytes, 4);
  const each = wordBytes / bytes;
  const type = vectorOf('u32', wordBytes / 4);
  const [fillLow = 0, fillHigh = 0] = lookup.fill ?? [];
  const filler = ['p.fillLow', 'vec2(p.fillLow, p.fillHigh)', 'vec2(p.fillLow, p.fillHigh).xyxy'][
    wordBytes >> 3
  ];
  job.launch({
    ...lookup,
    threads: Math.ceil(out.size / unit / each),
    params: { ...lookup.params, last: out.size / unit - 1, fillLow, fillHigh },
    ports: { ...lookup.ports, x: bits(x.data, bytes), out: bits(out.data, wordBytes, true) },
    declarations: `fn source(i: u32) -> u32 { ${lookup.source} }`,
    body: `
      var packed = ${type}();
      for (var k = 0u; k < ${each}; k++) {
        let at = source(min(i * ${each} + k, p.last));
        var item = ${filler} ${each > 1 ? `>> ${32 - 8 * bytes}` : ''};
        if (at != SKIPPED) { item = x(at); }
        packed |= item ${each > 1 ? `<< (k * ${8 * bytes})` : ''};
      }
      set_out(i, packed);`,
  });
}

/** Writes the 32-bit elements of `x` to `out`, at `offset` plus the first strides of `axes`. */
export function push(job: Job, out: Stored, x: Value, axes: Kernel['axes'], offset: number): void {
  job.launch({
    threads: x.size,
    ports: { x: bits(x.data), out: bits(out.data, 4, true) },
    params: { offset },
    axes,
    body: 'set_out(p.offset + walk(i, 0, p.rank).x, x(i));',
  });
}

/** Repeats two words throughout `out`. */
export function fill(job: Job, { data }: Stored, low: number, high = low): void {
  job.launch({
    threads: data.bytes / 16,
    ports: { out: bits(data, 16, true) },
    params: { low, high },
    body: 'set_out(i, vec2(p.low, p.high).xyxy);',
  });
}

export function copy(job: Job, out: Stored, { data }: Stored): void {
  const [source, target] = [data.buffer, out.data.buffer];
  job.gpu.batch.commands.push((encoder) => {
    encoder.copyBufferToBuffer(source, 0, target, 0, data.bytes);
  });
}
