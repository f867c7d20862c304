// Gathers, scatters and segment ops.
import type { Span } from '../checks.js';
import type { Stored } from '../job.js';
import { accumulate } from '../kernels/accumulate.js';
import { type GroupedReduction, reduceGroups } from '../kernels/grouped.js';
import { copy, fill, pull, unitFor } from '../kernels/move.js';
import { type Rows, rowsOf } from '../rows.js';
import { bits, lanesFor, numbers, vectorOf } from '../wgsl.js';
import { type Call, fillWord, type GpuOp, newOutput, numeric, storedAt } from './call.js';

const gather: GpuOp = {
  run(call) {
    const { numbers: picked, addressing } = rowsOf(call, 1);
    const { planes, rows, picks, width } = addressing;
    const x = storedAt(call, 0);
    const out = newOutput(call);
    const unit = unitFor(x, width);
    // Integer division is slow on a GPU, so the usual case of one plane goes without.
    const isFlat = addressing.batches * planes === 1;
    pull(call.job, out, x, unit, {
      ports: { rows: bits(picked) },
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

/** An estimate, not a measurement. Past it, one sorted pick serves many columns. */
const widestAtomicRow = 4;

/** Reduces `values`, which have one row for each pick, into `out`. */
function reducePicks(
  { job, attrs }: Call,
  out: Stored,
  rows: Rows,
  values: Stored,
  options: Pick<GroupedReduction, 'reduce' | 'fill' | 'includeSelf' | 'unless'>,
): Stored {
  const { addressing } = rows;
  const isPlainSum = options.reduce === 'sum' && (options.includeSelf ?? options.fill === 0);
  const anyOrderWillDo = out.dtype !== 'float32' || attrs.deterministic === false;
  const suitsAtomics =
    addressing.width <= widestAtomicRow && out.data.bytes <= job.gpu.largestBinding;
  if (isPlainSum && anyOrderWillDo && suitsAtomics) {
    if (!options.includeSelf) fill(job, out, 0);
    accumulate(job, out, rows, values, options.unless);
    return out;
  }
  // Replacing only moves bits.
  const dtype = options.reduce === 'replace' ? 'uint32' : out.dtype;
  reduceGroups(
    job,
    { ...out, dtype },
    {
      ...options,
      addressing,
      groups: rows.groups(),
      ports: { values: numbers({ ...values, dtype }, lanesFor(addressing.width)) },
      term: 'b = values(picked);',
    },
  );
  return out;
}

function scatterInto(call: Call, out: Stored, stopFlag?: () => Span | undefined): Stored {
  const { reduce } = call.plan;
  const includeSelf = reduce !== 'replace' && call.attrs.includeSelf !== false;
  const rows = rowsOf(call, 1);
  return reducePicks(call, out, rows, storedAt(call, 2), {
    reduce,
    includeSelf,
    unless: stopFlag?.(),
  });
}

const scatter: GpuOp = {
  dtypes: numeric,
  run(call) {
    const out = newOutput(call);
    copy(call.job, out, storedAt(call, 0));
    return scatterInto(call, out);
  },
  update: scatterInto,
};

/** The plan's `reduce` is a sum unless the op has that option. */
function intoNewRows(valuesSlot: number): GpuOp {
  return {
    dtypes: numeric,
    run(call) {
      const { reduce, dtype } = call.plan;
      const rows = rowsOf(call, 1 - valuesSlot);
      const options = { reduce, fill: fillWord(call, dtype) };
      return reducePicks(call, newOutput(call), rows, storedAt(call, valuesSlot), options);
    },
  };
}

function segmentSoftmax(call: Call): Stored {
  const { job } = call;
  const rows = rowsOf(call, 1);
  const { addressing } = rows;
  const lanes = lanesFor(addressing.width);
  const values = numbers(storedAt(call, 0), lanes, 'f32');
  const perSegment = (reduce: string, term: string, ports: GroupedReduction['ports']) => {
    const table = job.allocate('float32', addressing.rows * addressing.width);
    reduceGroups(job, table, { addressing, groups: rows.groups(), reduce, ports, term });
    return numbers(table, lanes);
  };
  const peaks = perSegment('max', 'b = values(picked);', { values });
  const totals = perSegment('sum', 'b = exp(values(picked) - peaks(cell));', { values, peaks });
  const out = newOutput(call);
  const raw = vectorOf('u32', lanes);
  job.launch({
    threads: out.size / lanes,
    ports: {
      values,
      peaks,
      totals,
      rows: bits(rows.numbers),
      out: bits(out.data, 4 * lanes, true),
    },
    params: { columns: addressing.width / lanes },
    body: `
      let row = rows(i / p.columns);
      let cell = row * p.columns + i % p.columns;
      let share = exp(values(i) - peaks(cell)) / totals(cell);
      set_out(i, select(bitcast<${raw}>(share), ${raw}(), row == SKIPPED));`,
  });
  return out;
}

export const indexingOps: Record<string, GpuOp> = {
  gather,
  gatherNd: gather,
  gatherElements: gather,
  gatherGrad: intoNewRows(0),
  gatherNdGrad: intoNewRows(0),
  scatterNd: intoNewRows(1),
  segmentReduce: intoNewRows(0),
  segmentSoftmax: { dtypes: numeric, run: segmentSoftmax },
  scatter,
  scatterNdUpdate: scatter,
  scatterElements: scatter,
};
