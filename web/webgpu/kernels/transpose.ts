// A strided copy whose source is contiguous along another axis than its result's last. A workgroup
// reads a square tile along the one, and writes it along the other.
import { bytesPerElement } from '../../dtypes.js';
import type { Job, Stored } from '../job.js';
import type { Axes } from '../plan.js';
import { wgsl } from '../text.js';
import { bits, vectorOf, workgroupSize } from '../wgsl.js';

const side = 32;
/** With a shorter axis, tiles would be mostly empty, and a plain copy wastes little. */
const leastLength = 8;

/**
 * Copies `x`, from `offset` on and with the strides of `axes`, into `out`. Gives false, and does
 * nothing, if tiles do not suit those strides.
 */
export function transposeInTiles(
  job: Job,
  out: Stored,
  x: Stored,
  axes: Axes,
  offset: number,
): boolean {
  const bytes = bytesPerElement(x.dtype);
  // WGSL cannot write less than a word, so a thread packs `each` narrower elements into one.
  const each = Math.max(1, 4 / bytes);
  let outStride = out.size;
  const both = axes.map(([length, stride = 0]) => {
    outStride /= length;
    return [length, stride, outStride] as const;
  });
  const [columns = 0, columnStride = 0] = both.pop() ?? [];
  const at = both.findIndex(([length, stride]) => stride === 1 && length >= leastLength);
  if (at < 0 || columnStride <= 1 || columns < leastLength || columns % each !== 0) return false;
  const [[rows, , rowStride]] = both.splice(at, 1) as [(typeof both)[number]];
  const [tileRows, tileColumns] = [Math.ceil(rows / side), Math.ceil(columns / side)];
  const type = vectorOf('u32', bytes / 4);
  const words = side / each;
  job.launch({
    threads: (out.size / rows / columns) * tileRows * tileColumns * workgroupSize,
    work: (2 * side * side) / workgroupSize,
    cooperative: true,
    arrays: { x: bits(x.data, bytes), out: bits(out.data, bytes * each, true) },
    params: { offset, rows, columns, rowStride, columnStride, tileRows, tileColumns },
    axes: both.length > 0 ? both : [[1, 0, 0]],
    // With an odd stride, the elements of a column lie in different banks of memory.
    declarations: wgsl`var<workgroup> tile: array<${type}, ${side * (side + 1)}>;`,
    body: wgsl`
      let base = walk(group / p.tileColumns / p.tileRows, 0, p.rank);
      let corner = vec2(group / p.tileColumns % p.tileRows, group % p.tileColumns) * ${side};
      let size = vec2(p.rows, p.columns);
      for (var item = localId; item < ${side * side}; item += ${workgroupSize}) {
        let inTile = vec2(item % ${side}, item / ${side});
        let cell = corner + inTile;
        if (any(cell >= size)) { continue; }
        tile[inTile.x * ${side + 1} + inTile.y] = x(p.offset + base.x + cell.x + cell.y * p.columnStride);
      }
      workgroupBarrier();
      for (var item = localId; item < ${side * words}; item += ${workgroupSize}) {
        let inTile = vec2(item / ${words}, item % ${words} * ${each});
        let cell = corner + inTile;
        if (any(cell >= size)) { continue; }
        var packed = ${type}();
        for (var k = 0u; k < ${each}; k++) {
          packed |= tile[inTile.x * ${side + 1} + inTile.y + k] << ${type}(k * ${8 * bytes});
        }
        set_out((base.y + cell.x * p.rowStride + cell.y) / ${each}, packed);
      }`,
  });
  return true;
}
