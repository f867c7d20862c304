// Gathers fused with a reduction, and their gradients. None of them stores the gathered rows.
//
// They are all described as work on the edges of a graph. An edge starts at a row that is gathered,
// and ends at the row that it is reduced into. It may have several weights, each for an equal part
// of the row, which is called a head.
import { isInteger } from '../../dtypes.js';
import { sizeOf } from '../../shapes.js';
import type { FlagCheck, Stored } from '../job.js';
import { carefulProduct } from '../kernels/dots.js';
import { type GroupedReduction, reduceGroups } from '../kernels/grouped.js';
import { convert, map } from '../kernels/map.js';
import { copy } from '../kernels/move.js';
import { reduce } from '../kernels/reduce.js';
import type { Axes, PlannedOutput } from '../plan.js';
import { groupedRowsOf, ownRows, type Rows, rowsOf } from '../rows.js';
import { wgsl } from '../text.js';
import {
  bits,
  isNan,
  type KernelArray,
  type Lanes,
  lanesFor,
  numbers,
  scalarOf,
  unlessZeroCotangent,
  vectorOf,
} from '../wgsl.js';
import { bagIds, withoutPadding } from './bags.js';
import {
  type Call,
  fillWord,
  type GpuOp,
  newOutput,
  numeric,
  storedAt,
  withHalf,
  withNarrow,
} from './call.js';
import { overflowCheck } from './overflow.js';
import { table } from './tables.js';

type Arrays = GroupedReduction['arrays'];

/** The dtype to compute in: that of the result, but float32 for float16. */
function computeType({ plan: { dtype } }: Call): Stored['dtype'] {
  return dtype === 'float16' ? 'float32' : dtype;
}

/** Reads an optional input, converted to the dtype that the call computes in. */
function inputArray(call: Call, slot: number, lanes: Lanes): KernelArray | undefined {
  return call.inputs[slot] && numbers(storedAt(call, slot), lanes, scalarOf(computeType(call)));
}

/**
 * The number of heads, from the weights in input `slot`, and the lanes that a head's width allows.
 */
function headsOf({ inputs, plan }: Call, slot: number): [heads: number, lanes: Lanes] {
  const heads = (inputs[slot]?.size ?? 0) / plan.index.picks || 1;
  return [heads, lanesFor(plan.index.width / heads)];
}

/**
 * Reduces a term for each edge into the row at one of its ends, `near`. `term` is as for
 * `reduceGroups`, and may also use `far`, the cell in the same column at the edge's other end, and
 * `head`, the position of that column's weight. The result goes into `target` if there is one, and
 * otherwise into new rows.
 */
function reduceByEnd(
  call: Call,
  [heads, lanes]: [number, Lanes],
  near: Rows,
  far: Rows,
  how: string,
  arrays: Arrays,
  term: string,
  target?: Stored,
  overflow?: FlagCheck,
): Stored {
  const { addressing } = near;
  const out = target ?? call.job.allocate(computeType(call), addressing.rows * addressing.width);
  reduceGroups(call.job, out, {
    addressing,
    groups: near.groups(),
    longestRow: near.longestRow,
    reduce: how,
    ...(target
      ? { includeSelf: how !== 'replace' && call.attrs.includeSelf !== false }
      : { fill: fillWord(call, out.dtype) }),
    skips: true,
    lanes,
    overflow,
    arrays: { ...arrays, ends: bits(far.numbers) },
    params: { heads },
    term: wgsl`
      let row = ends(pick);
      if (row == SKIPPED) { continue; }
      let far = row * p.columns + column;
      let head = pick * p.heads + column / (p.columns / p.heads);
      ${term}`,
  });
  return out;
}

/**
 * Computes a dot product for each head of each edge, as the call's `output`. `product` is WGSL that
 * sets `b` to one column's term, from the cells `start` and `end` at the edge's two ends. For an
 * integer output, `b` is a wide integer. `axes` map an edge to its positions in `from` and `to`.
 */
function dotEdges(
  call: Call,
  output: number,
  [heads, lanes]: [number, Lanes],
  [from, to]: readonly [Rows, Rows],
  axes: Axes,
  arrays: Arrays,
  product: string,
): Stored {
  const { dtype, shape } = call.plan.outputs[output] as PlannedOutput;
  const isWide = isInteger(dtype);
  const out = call.job.allocate(isWide ? dtype : 'float32', sizeOf(shape));
  const length = to.addressing.width / heads / lanes || 0;
  const edgeEnds = { starts: bits(from.numbers), ends: bits(to.numbers) };
  const prepare =
    'let edge = walk(o / p.heads, 0, p.rank); let rows = vec2(starts(edge.x), ends(edge.y));';
  reduce(call.job, out, {
    reduce: isWide ? 'wide' : 'sum',
    overflow: isWide ? overflowCheck(call, length, 0, 2) : undefined,
    length,
    contiguous: true,
    lanes,
    arrays: { ...arrays, ...edgeEnds },
    params: { heads },
    axes,
    declarations: wgsl`
      fn term(head: u32, rows: vec2u, k: u32) -> V {
        if (any(rows == vec2(SKIPPED))) { return V(); }
        let cells = (rows * p.heads + head % p.heads) * p.length + k;
        let start = cells.x;
        let end = cells.y;
        ${product}
        return b;
      }`,
    prepare,
    term: 'term(o, rows, k)',
  });
  if (call.attrs.fill !== undefined) {
    call.job.launch({
      threads: out.size,
      arrays: { ...edgeEnds, out: bits(out.data, 4, true) },
      params: { heads, fill: fillWord(call, out.dtype) },
      axes,
      body: wgsl`let o = i; ${prepare}
        if (any(rows == vec2(SKIPPED))) { set_out(i, p.fill); }`,
    });
  }
  return convert(call.job, out, dtype);
}

/**
 * Gathers, weights and reduces. If there is a `target` to update, it is input 0, and the others
 * follow it.
 */
function reduceEdges(call: Call, from: Rows, to: Rows, target?: Stored): Stored {
  const { job, plan } = call;
  const first = target ? 1 : 0;
  const overflow = target ? undefined : overflowCheck(call, plan.index.picks, 0, 3);
  const parts = headsOf(call, first + 3);
  if (overflow) parts[1] = 1;
  const arrays = {
    ...table(call, 'x', [first, first + 4, call.attrs.bits], parts[1], scalarOf(computeType(call))),
    weights: inputArray(call, first + 3, 1),
  };
  const weighted = overflow
    ? 'wideProduct(x(far), weights(head))'
    : carefulProduct(call.attrs.cotangent, 'x(far)', 'weights(head)', parts[1]);
  const plain = overflow ? 'wideOf(x(far))' : 'x(far)';
  const term = wgsl`b = ${arrays.weights ? weighted : plain};`;
  return convert(
    job,
    reduceByEnd(call, parts, to, from, plan.reduce, arrays, term, target, overflow),
    plan.dtype,
  );
}

function embeddingBag(call: Call): Stored {
  let ids = rowsOf(call, 1, 'source');
  if (call.attrs.paddingIndex !== undefined) {
    const unpadded = call.job.scratch(ids.numbers.length);
    withoutPadding(call, ids, unpadded);
    ids = { ...ids, numbers: unpadded };
  }
  const { index } = call.plan;
  const bags = ownRows(call.job, bagIds(call, 1).data, index, true);
  // Without offsets, every bag has the same length.
  const longestRow = call.inputs[2] ? undefined : index.picks / index.rows || 0;
  return reduceEdges(call, ids, { ...bags, longestRow });
}

function gatherDot(call: Call): Stored {
  const [, heads, length] = call.plan.split;
  const scalar = scalarOf(call.plan.dtype);
  const lanes = scalar === 'f32' ? lanesFor(length) : 1;
  const arrays = {
    ...table(call, 'x', [0, 4, call.attrs.aBits], lanes, scalar),
    ...table(call, 'y', [2, 6, call.attrs.bBits], lanes, scalar),
  };
  const [from, to] = [rowsOf(call, 1, 'source'), rowsOf(call, 3)];
  // The plan's width is in stored elements, but a byte of a quantised table may hold two values.
  const ends = [from, { ...to, addressing: { ...to.addressing, width: heads * length } }] as const;
  return dotEdges(
    call,
    0,
    [heads, lanes],
    ends,
    call.plan.walks[0],
    arrays,
    scalar === 'f32'
      ? wgsl`let b = ${carefulProduct(call.attrs.cotangent, 'x(start)', 'y(end)', lanes)};`
      : 'let b = wideProduct(x(start), y(end));',
  );
}

/**
 * Reduces a term for each edge into the rows at the edges' ends. The term sees the edge's value
 * `m`.
 */
type ReduceAtEnds = (how: string, term: string, arrays?: Arrays) => Stored;

/** How the gradient of a minimum, maximum or product reaches the values that were reduced. */
interface EdgeGradient {
  /**
   * Two tables with the shape of the result, which `expression` reads. This one has `dy` as a
   * factor.
   */
  readonly scaledDy: Stored;
  /** What the reduction found in each cell: the extreme, or the exponent of the product. */
  readonly reduced: Stored;
  /** Statements that prepare for `expression`, given the edge's value `m`. */
  readonly prepare: string;
  /** The gradient of `m`, for an edge that ends in the cell `end`. */
  readonly expression: (end: string) => string;
}

/** A new float32 table, computed element-wise from `a` and `b`. */
function combined(call: Call, a: Stored, b: Stored, result: string): Stored {
  const out = call.job.allocate('float32', b.size);
  map(call.job, out, { operands: [a, b], result });
  return out;
}

/**
 * The edges that tie with the extreme split `dy` evenly. An extreme of NaN passes NaN to them all.
 */
function extremeGradient(call: Call, atEnds: ReduceAtEnds, lanes: Lanes): EdgeGradient {
  const reduced = atEnds(call.plan.reduce, 'b = m;');
  const ties = atEnds('sum', 'b = V(m == reduced(cell));', { reduced: numbers(reduced, lanes) });
  const ofLoser = (end: string): string =>
    wgsl`select(V(), reduced(${end}), ${isNan(wgsl`reduced(${end})`, lanes)})`;
  return {
    scaledDy: combined(call, storedAt(call, 0), ties, unlessZeroCotangent('a', 'a / b', 4)),
    reduced,
    prepare: '',
    expression: (end) => wgsl`select(${ofLoser(end)}, scaledDy(${end}), m == reduced(${end}))`,
  };
}

/**
 * An edge gets `dy` times the product of the other edges' values. The whole product is kept as a
 * fraction and an exponent, so it cannot overflow or underflow, and the edge's own value is divided
 * out of both. Zeros and infinities cannot be divided out, so they count as ±1 and are tallied in
 * the exponent instead: a zero as -2^16 and an infinity as 2^20. NaN counts as both, being 0 times
 * ∞.
 */
function productGradient(call: Call, atEnds: ReduceAtEnds, lanes: Lanes): EdgeGradient {
  const words = vectorOf('u32', lanes);
  const prepare = wgsl`
    let size = bitcast<${words}>(m) & ${words}(0x7fffffff);
    let isInfinite = size >= ${words}(0x7f800000);
    let isZero = (m == V()) | ${isNan('m', lanes)};
    let own = frexp(select(m, select(V(1), V(-1), m < V()), isZero | isInfinite));
    let exponent = select(V(own.exp), V(-0x1p16), isZero);`;
  const term = wgsl`${prepare} b = own.fract; residual += exponent;`;
  const infinities = atEnds('sum', wgsl`${prepare} b = V(isInfinite);`);
  const packed = 'clamp(a, vec4f(-0x1p17), vec4f(0x1p14)) + min(b, vec4f(2)) * 0x1p20';
  const expression = (end: string): string => {
    const tally = wgsl`(reduced(${end}) - V(isInfinite) * 0x1p20)`;
    const power = wgsl`(${tally} - round(${tally} * 0x1p-20) * 0x1p20 - exponent)`;
    const fraction = wgsl`(scaledDy(${end}) / own.fract)`;
    // One power of two cannot span the range of floats, so it is applied in two halves.
    const half = (rounding: string): string =>
      wgsl`${vectorOf('i32', lanes)}(${rounding}(clamp(${power}, V(-252), V(252)) / 2))`;
    const finite = wgsl`bitcast<${words}>(ldexp(ldexp(${fraction}, ${half('floor')}), ${half('ceil')}))`;
    const infinite = wgsl`(bitcast<${words}>(${fraction}) & ${words}(0x80000000)) | ${words}(0x7f800000)`;
    const special = wgsl`select(${infinite}, ${words}(0x7fc00000), ${power} < V(-0x1p15))`;
    return wgsl`bitcast<V>(select(${finite}, ${special}, ${tally} > V(0x1p19)))`;
  };
  return {
    scaledDy: combined(call, storedAt(call, 0), atEnds('fraction', term), 'a * b'),
    reduced: combined(call, atEnds('exponent', term), infinities, packed),
    prepare,
    expression,
  };
}

function gatherReduceGrad(call: Call): Stored[] {
  const { job, plan } = call;
  const parts = headsOf(call, 4);
  const [, lanes] = parts;
  const [from, to] = [rowsOf(call, 2, 'source'), groupedRowsOf(call, 3)];
  const edges = { x: inputArray(call, 1, lanes), weights: inputArray(call, 4, 1) };
  const valueAt = (start: string): string =>
    wgsl`let m = x(${start})${edges.weights ? ' * weights(head)' : ''};`;
  const atEnds: ReduceAtEnds = (how, term, arrays) =>
    reduceByEnd(
      call,
      parts,
      to,
      from,
      how,
      { ...edges, ...arrays },
      wgsl`${valueAt('far')} ${term}`,
    );
  const gradient = (plan.reduce === 'prod' ? productGradient : extremeGradient)(
    call,
    atEnds,
    lanes,
  );
  const arrays = {
    ...edges,
    scaledDy: numbers(gradient.scaledDy, lanes),
    reduced: numbers(gradient.reduced, lanes),
  };
  /** Sets `dm`, the gradient of the value of an edge between two cells. */
  const backAlong = (start: string, end: string): string =>
    wgsl`${valueAt(start)} ${gradient.prepare}
    let dm = ${unlessZeroCotangent(wgsl`scaledDy(${end})`, gradient.expression(end), lanes)};`;
  const times = (factor: string): string => unlessZeroCotangent('dm', wgsl`dm * ${factor}`, lanes);
  const dx = (): Stored => {
    const term = wgsl`${backAlong('cell', 'far')} b = ${edges.weights ? times('weights(head)') : 'dm'};`;
    return reduceByEnd(call, parts, from, to, 'sum', arrays, term);
  };
  const dWeights = (): Stored => {
    const product = wgsl`${backAlong('start', 'end')} let b = ${times('x(start)')};`;
    return dotEdges(call, 1, parts, [from, to], [[plan.index.picks, 1, 1]], arrays, product);
  };
  return [
    call.attrs.weightsOnly ? newOutput(call, 0) : convert(job, dx(), plan.dtype),
    edges.weights ? dWeights() : newOutput(call, 1),
  ];
}

const tableTypes = [...withNarrow, 'bool' as const];

export const edgeOps: Record<string, GpuOp> = {
  gatherReduce: {
    dtypes: tableTypes,
    results: withHalf,
    run: (call) => reduceEdges(call, rowsOf(call, 1, 'source'), groupedRowsOf(call, 2)),
  },
  scatterGathered: {
    dtypes: numeric,
    run(call) {
      const target = newOutput(call);
      copy(call.job, target, storedAt(call, 0));
      return reduceEdges(call, rowsOf(call, 2, 'source'), groupedRowsOf(call, 3), target);
    },
  },
  embeddingBag: { dtypes: tableTypes, results: withHalf, run: embeddingBag },
  bagIds: { run: (call) => bagIds(call, 0) },
  gatherDot: { dtypes: tableTypes, results: withHalf, run: gatherDot },
  gatherReduceGrad: { dtypes: withNarrow, results: withHalf, run: gatherReduceGrad },
};
