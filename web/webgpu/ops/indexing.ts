// Gathers, scatters and segment ops.
import type { Span } from '../checks.js';
import type { Job, Stored } from '../job.js';
import { accumulate, accumulateChecked, accumulateRepeated } from '../kernels/accumulate.js';
import { lowerBound } from '../kernels/group.js';
import { type GroupedReduction, reduceGroups } from '../kernels/grouped.js';
import { copy, fill, gatherUnits, unitFor } from '../kernels/move.js';
import type { Addressing } from '../plan.js';
import { groupedRowsOf, ownRows, type Rows, rowsOf } from '../rows.js';
import type { Storage } from '../storage.js';
import { wgsl } from '../text.js';
import {
  bits,
  type KernelArray,
  type Lanes,
  lanesFor,
  numbers,
  scalarOf,
  type Value,
  vectorOf,
} from '../wgsl.js';
import { withoutPadding } from './bags.js';
import {
  type Call,
  fillPattern,
  fillWord,
  type GpuOp,
  newOutput,
  numeric,
  storedAt,
  withBytes,
} from './call.js';
import { overflowCheck } from './overflow.js';

const gather: GpuOp = {
  run(call) {
    const { numbers: picked, addressing } = rowsOf(call, 1);
    const { planes, rows, picks, width } = addressing;
    const x = storedAt(call, 0);
    const out = newOutput(call);
    const unit = unitFor(x, width);
    // Integer division is slow on a GPU, so the usual case of a single plane skips two of them.
    const isFlat = addressing.batches * planes === 1;
    gatherUnits(call.job, out, x, unit, {
      arrays: { rows: bits(picked) },
      fill: fillPattern(call, out.dtype),
      params: { isFlat, planes, rows, picks, columns: width / unit },
      source: `
        var pick = i / p.columns;
        let column = i - pick * p.columns;
        var plane = 0u;
        if (p.isFlat == 0) {
          plane = pick / p.picks;
          pick = plane / p.planes * p.picks + pick % p.picks;
        }
        let row = rows(pick);
        return select((plane * p.rows + row) * p.columns + column, SKIPPED, row == SKIPPED);`,
    });
    return out;
  },
};

/**
 * Reads `values`, which have a row for each pick, or else are one number that serves for every
 * pick.
 */
function perPickArray(values: Value, lanes: Lanes, scalar = scalarOf(values.dtype)): KernelArray {
  if (values.size !== 1) return numbers(values, lanes, scalar);
  const [, value] = numbers(values, 1, scalar).decode as [string, string];
  const type = vectorOf(scalar, lanes);
  return {
    data: values.data,
    bytes: 4,
    repeatsFirst: true,
    decode: [type, wgsl`${type}(${value})`],
  };
}

/**
 * Wider rows are sorted instead of added atomically, since their columns share the cost of the
 * sort. This threshold is an estimate, and has not been measured.
 */
const widestAtomicRow = 4;

type ScatterOptions = Pick<GroupedReduction, 'reduce' | 'fill' | 'includeSelf' | 'overflow'> & {
  /** For an update in place: see `GpuOp.update`. */
  readonly stopFlag?: (() => Span | undefined) | undefined;
};

/** Whether a scatter can use atomic adds. They come in any order, and cannot be compensated. */
function suitsAtomics(
  { job }: Call,
  out: Stored,
  { width }: Addressing,
  values: Value,
  { reduce, fill, includeSelf, overflow }: ScatterOptions,
): boolean {
  const isPlainSum = reduce === 'sum' && (includeSelf ?? fill === 0);
  const anyOrderWillDo = out.dtype !== 'float32' || (values.size === 1 && !includeSelf);
  const fitsOneBinding = out.data.bytes * (overflow ? 2 : 1) <= job.gpu.largestBinding;
  return isPlainSum && anyOrderWillDo && width <= widestAtomicRow && fitsOneBinding;
}

/**
 * Scatters `values` into `out`. They have a row for each pick, or else are a single number.
 * `picked` has the rows, or is the number of the input whose indices address them.
 */
export function reducePicks(
  call: Call,
  out: Stored,
  picked: Rows | number,
  values: Value,
  options: ScatterOptions,
): Stored {
  const { job } = call;
  const { overflow } = options;
  const addressing = typeof picked === 'number' ? call.plan.index : picked.addressing;
  const isAtomic = suitsAtomics(call, out, addressing, values, options);
  const rows = typeof picked === 'number' ? rowsOf(call, picked, 'index', !isAtomic) : picked;
  const unless = options.stopFlag?.();
  if (isAtomic) {
    if (overflow) accumulateChecked(job, out, rows, values, overflow);
    else if (out.dtype === 'float32') accumulateRepeated(job, out, rows, values);
    else {
      if (!options.includeSelf) fill(job, out, 0);
      accumulate(job, out, rows, values, unless);
    }
    return out;
  }
  // 'replace' does no arithmetic, so it runs on raw bits, which keeps NaN payloads and subnormals.
  const moves = options.reduce === 'replace' && values.dtype === out.dtype;
  const dtype = moves ? 'uint32' : out.dtype;
  reduceGroups(
    job,
    { ...out, dtype },
    {
      ...options,
      unless,
      addressing,
      groups: rows.groups(),
      arrays: {
        values: perPickArray(
          moves ? { ...values, dtype } : values,
          overflow ? 1 : lanesFor(addressing.width),
          scalarOf(dtype),
        ),
      },
      term: overflow ? 'b = wideOf(values(picked));' : 'b = values(picked);',
    },
  );
  return out;
}

function scatterInto(call: Call, out: Stored, stopFlag?: () => Span | undefined): Stored {
  const { reduce } = call.plan;
  const includeSelf = reduce !== 'replace' && call.attrs.includeSelf !== false;
  return reducePicks(call, out, 1, storedAt(call, 2), { reduce, includeSelf, stopFlag });
}

const scatter: GpuOp = {
  dtypes: numeric,
  run(call) {
    const out = newOutput(call);
    copy(call.job, out, storedAt(call, 0));
    return scatterInto(call, out);
  },
  update: (call, [target], stopFlag) => scatterInto(call, target as Stored, stopFlag),
};

/** A scatter that sums into a new table of zeros. Its integer sums wrap, and are not checked. */
function intoNewRows(valuesSlot: number): GpuOp {
  return {
    dtypes: numeric,
    run(call) {
      const options = { reduce: 'sum', fill: 0 };
      return reducePicks(
        call,
        newOutput(call),
        1 - valuesSlot,
        storedAt(call, valuesSlot),
        options,
      );
    },
  };
}

function segmentReduce(call: Call): Stored {
  const { reduce, dtype, index } = call.plan;
  // A bad index is reported before an overflow, so its check is made first.
  const picked = dtype === 'float32' ? 1 : rowsOf(call, 1);
  const overflow = overflowCheck(call, index.picks, 0);
  const options = { reduce, fill: fillWord(call, dtype), overflow };
  return reducePicks(call, newOutput(call), picked, storedAt(call, 0), options);
}

/**
 * Renumbers the rows so that they are all below the number of picks. A row's new number is the
 * position of its first pick in sorted order. A table of that size then serves, however large the
 * real one is.
 */
function compactRows(job: Job, rows: Rows, out: Storage): void {
  const entries = rows.addressing.batches * rows.addressing.picks;
  job.launch({
    threads: entries,
    arrays: { groups: bits(rows.groups()), out: bits(out, 4, true) },
    work: 3 + Math.log2(entries),
    params: { entries },
    declarations: lowerBound,
    body: `let key = groups(2 * i);
      set_out(groups(2 * i + 1), select(lowerBound(key, 0), SKIPPED, key == SKIPPED));`,
  });
}

function segmentSoftmax(call: Call): Stored {
  const { job } = call;
  let rows = groupedRowsOf(call, 1);
  const { picks } = rows.addressing;
  if (rows.addressing.rows > picks) {
    const compacted = job.scratch(4 * picks);
    compactRows(job, rows, compacted);
    rows = ownRows(job, compacted, { ...rows.addressing, rows: picks });
  }
  const { addressing } = rows;
  const lanes = lanesFor(addressing.width);
  const values = perPickArray(storedAt(call, 0), lanes, 'f32');
  const perSegment = (reduce: string, term: string, arrays: GroupedReduction['arrays']) => {
    const table = job.allocate('float32', addressing.rows * addressing.width);
    reduceGroups(job, table, { addressing, groups: rows.groups(), reduce, arrays, term });
    return numbers(table, lanes);
  };
  // The floors change nothing unless a segment is all -∞. Its results then come out as 0 / 1, not
  // NaN.
  const floor = (least: string): string => wgsl`${vectorOf('f32', lanes)}(${least})`;
  const floored = (value: string, least: string): string =>
    wgsl`select(${value}, ${floor(least)}, ${value} < ${floor(least)})`;
  const peaks = perSegment('max', wgsl`b = ${floored('values(picked)', '-0x1.fffffep127')};`, {
    values,
  });
  const totals = perSegment('sum', 'b = exp(values(picked) - peaks(cell));', { values, peaks });
  const out = newOutput(call);
  const raw = vectorOf('u32', lanes);
  job.launch({
    threads: out.size / lanes,
    arrays: {
      values,
      peaks,
      totals,
      rows: bits(rows.numbers),
      out: bits(out.data, 4 * lanes, true),
    },
    params: { columns: addressing.width / lanes },
    body: wgsl`
      let row = rows(i / p.columns);
      if (row == SKIPPED) { set_out(i, ${raw}()); return; }
      let cell = row * p.columns + i % p.columns;
      let share = exp(values(i) - peaks(cell)) / ${floored('totals(cell)', '1')};
      set_out(i, bitcast<${raw}>(share));`,
  });
  return out;
}

function pickRows(call: Call): Stored {
  const rows = rowsOf(call, 0);
  const out = newOutput(call);
  const { addressing } = rows;
  if (call.attrs.compact && addressing.rows > addressing.picks)
    compactRows(call.job, rows, out.data);
  else withoutPadding(call, rows, out.data);
  return out;
}

export const indexingOps: Record<string, GpuOp> = {
  gather,
  gatherNd: gather,
  gatherElements: gather,
  gatherGrad: intoNewRows(0),
  gatherNdGrad: intoNewRows(0),
  gatherElementsGrad: intoNewRows(0),
  pickRows: { run: pickRows },
  scatterNd: intoNewRows(1),
  segmentReduce: { dtypes: withBytes, results: numeric, run: segmentReduce },
  segmentSoftmax: { dtypes: numeric, run: segmentSoftmax },
  scatter,
  scatterNdUpdate: scatter,
  scatterElements: scatter,
};
