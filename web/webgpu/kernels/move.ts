// Kernels that move elements of any dtype, bit for bit.
import { bytesPerElement } from '../../dtypes.js';
import { copies } from '../commands.js';
import type { Job, Stored } from '../job.js';
import type { Axes } from '../plan.js';
import { wgsl } from '../text.js';
import { bits, type Kernel, type Value, vectorOf } from '../wgsl.js';

/**
 * A unit is the elements that a thread moves together: the most that divide `run` and fit in 16
 * bytes.
 */
export function unitFor({ dtype }: Value, run: number): number {
  let unit = 16 / bytesPerElement(dtype);
  while (run % unit !== 0) unit /= 2;
  return unit;
}

/** The unit of a strided walk: every contiguous run must start and end on a multiple of it. */
export function unitAlong(x: Value, axes: Axes, offset: number): number {
  const [length = 0, stride] = axes.at(-1) ?? [];
  if (stride !== 1) return 1;
  // A power of two divides all of these numbers if it divides their bitwise OR.
  const starts = axes.slice(0, -1).reduce((all, axis) => all | (axis[1] as number), offset);
  return unitFor(x, starts | length);
}

type Lookup = Pick<Kernel, 'params' | 'axes'> & {
  readonly arrays?: Kernel['arrays'];
  /**
   * The body of a WGSL function. It returns the unit of `x` to copy to unit `i`, or SKIPPED for the
   * fill.
   */
  readonly source: string;
  /** The fill value, repeated to make two words. The default is zeros. */
  readonly fill?: readonly number[] | undefined;
};

/** Copies into each unit of `out` the unit of `x` that `lookup` names. */
export function gatherUnits(job: Job, out: Stored, x: Value, unit: number, lookup: Lookup): void {
  const bytes = unit * bytesPerElement(out.dtype);
  // WGSL cannot write less than a word, so a thread packs `each` narrower units into one.
  const wordBytes = Math.max(bytes, 4);
  const each = wordBytes / bytes;
  const type = vectorOf('u32', wordBytes / 4);
  const [fillLow = 0, fillHigh = 0] = lookup.fill ?? [];
  const filler = ['p.fillLow', 'vec2(p.fillLow, p.fillHigh)', 'vec2(p.fillLow, p.fillHigh).xyxy'][
    wordBytes >> 3
  ];
  job.launch({
    ...lookup,
    work: 1 + 2 * each,
    threads: Math.ceil(out.size / unit / each),
    params: { ...lookup.params, last: out.size / unit - 1, fillLow, fillHigh },
    arrays: { ...lookup.arrays, x: bits(x.data, bytes), out: bits(out.data, wordBytes, true) },
    declarations: wgsl`fn source(i: u32) -> u32 { ${lookup.source} }`,
    body: wgsl`
      var packed = ${type}();
      for (var k = 0u; k < ${each}; k++) {
        let at = source(min(i * ${each} + k, p.last));
        var item = ${filler} ${each > 1 ? wgsl`>> ${32 - 8 * bytes}` : ''};
        if (at != SKIPPED) { item = x(at); }
        packed |= item ${each > 1 ? wgsl`<< (k * ${8 * bytes})` : ''};
      }
      set_out(i, packed);`,
  });
}

/**
 * Writes the 32-bit elements of `x` into `out`, starting at `offset`, with the first strides of
 * `axes`.
 */
export function writeStrided(job: Job, out: Stored, x: Value, axes: Axes, offset: number): void {
  const unit = unitAlong(x, axes, offset);
  job.launch({
    threads: x.size / unit,
    arrays: { x: bits(x.data, 4 * unit), out: bits(out.data, 4 * unit, true) },
    params: { offset, unit },
    axes,
    body: 'set_out((p.offset + walk(i * p.unit, 0, p.rank).x) / p.unit, x(i));',
  });
}

/** Fills a buffer with two alternating words. */
export function fill(job: Job, { data }: Stored, low: number, high = low): void {
  if (low === 0 && high === 0) {
    job.gpu.batch.commands.push(...copies(undefined, data.buffer, data.bytes));
    return;
  }
  job.launch({
    threads: data.bytes / 16,
    arrays: { out: bits(data, 16, true) },
    params: { low, high },
    body: 'set_out(i, vec2(p.low, p.high).xyxy);',
  });
}

export function copy(job: Job, out: Stored, { data }: Stored): void {
  job.gpu.batch.commands.push(...copies(data.buffer, out.data.buffer, data.bytes));
}
