// Gathers fused with a reduction, and their gradients. None holds the gathered rows.
import { isInteger } from '../../dtypes.js';
import { sizeOf } from '../../shapes.js';
import type { Flagged, Stored } from '../job.js';
import { type GroupedReduction, reduceGroups } from '../kernels/grouped.js';
import { convert, map } from '../kernels/map.js';
import { copy } from '../kernels/move.js';
import { reduce } from '../kernels/reduce.js';
import { sumWide } from '../kernels/wide-integers.js';
import type { Axes, PlannedOutput } from '../plan.js';
import { ownRows, type Rows, rowsOf } from '../rows.js';
import {
  bits,
  isNan,
  type Lanes,
  lanesFor,
  numbers,
  type Port,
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

type Ports = GroupedReduction['ports'];

/** Float16 results are worked out in float32. */
function wideType({ plan: { dtype } }: Call): Stored['dtype'] {
  return dtype === 'float16' ? 'float32' : dtype;
}

function wide(call: Call, slot: number, lanes: Lanes): Port | undefined {
  return call.inputs[slot] && numbers(storedAt(call, slot), lanes, scalarOf(wideType(call)));
}

/** `first * second`. If the call says that one is a cotangent, the product is 0 where that is 0. */
function productOf({ attrs }: Call, first: string, second: string, lanes: Lanes): string {
  const { cotangent = 'none' } = attrs;
  const product = `${first} * ${second}`;
  if (cotangent === 'none') return product;
  return unlessZeroCotangent(cotangent === 'first' ? first : second, product, lanes);
}

/** How many weights an edge has, each for its own part of a row, and the lanes that suit those. */
function headsOf({ inputs, plan }: Call, slot: number): [heads: number, lanes: Lanes] {
  const heads = (inputs[slot]?.size ?? 0) / plan.index.picks || 1;
  return [heads, lanesFor(plan.index.width / heads)];
}

/**
 * Reduces the edges into the rows that they have at one end, `near`. `term` also sees `far`, the
 * cell of the same column at the other end, and `head`, the place of the column's weight. Without
 * a `target` to update, the rows are new.
 */
function reduceByEnd(
  call: Call,
  [heads, lanes]: [number, Lanes],
  near: Rows,
  far: Rows,
  how: string,
  ports: Ports,
  term: string,
  target?: Stored,
  overflow?: Flagged,
): Stored {
  const { addressing } = near;
  const out = target ?? call.job.allocate(wideType(call), addressing.rows * addressing.width);
  reduceGroups(call.job, out, {
    addressing,
    groups: near.groups(),
    reduce: how,
    ...(target
      ? { includeSelf: how !== 'replace' && call.attrs.includeSelf !== false }
      : { fill: fillWord(call, out.dtype) }),
    skips: true,
    lanes,
    overflow,
    ports: { ...ports, ends: bits(far.numbers) },
    params: { heads },
    term: `
      let row = ends(pick);
      if (row == SKIPPED) { continue; }
      let far = row * p.columns + column;
      let head = pick * p.heads + column / (p.columns / p.heads);
      ${term}`,
  });
  return out;
}

/**
 * Fills `output` with a sum for each `head` of each edge: that of `product` over its columns, which
 * sees the cells `start` and `end`. `axes` lead from an edge to its two row numbers. It sets `b`,
 * which for an integer output is a wide integer.
 */
function dotEdges(
  call: Call,
  output: number,
  [heads, lanes]: [number, Lanes],
  [from, to]: readonly [Rows, Rows],
  axes: Axes,
  ports: Ports,
  product: string,
): Stored {
  const { dtype, shape } = call.plan.outputs[output] as PlannedOutput;
  const isWide = isInteger(dtype);
  const out = call.job.allocate(isWide ? dtype : 'float32', sizeOf(shape));
  const type = isWide ? 'vec4u' : 'f32';
  const dots = {
    reduce: 'sum',
    length: to.addressing.width / heads / lanes || 0,
    contiguous: true,
    ports: { ...ports, starts: bits(from.numbers), ends: bits(to.numbers) },
    params: { heads },
    axes,
    declarations: `alias V = ${vectorOf('f32', lanes)};
      fn term(head: u32, rows: vec2u, k: u32) -> ${type} {
        if (any(rows == vec2(SKIPPED))) { return ${type}(); }
        let cells = (rows * p.heads + head % p.heads) * p.length + k;
        let start = cells.x;
        let end = cells.y;
        ${product}
        return ${lanes > 1 ? 'dot(b, V(1))' : 'b'};
      }`,
    prepare:
      'let edge = walk(o / p.heads, 0, p.rank); let rows = vec2(starts(edge.x), ends(edge.y));',
    term: 'term(o, rows, k)',
  };
  if (isWide) sumWide(call.job, out, dots, overflowCheck(call, dots.length, 0, 2));
  else reduce(call.job, out, dots);
  if (call.attrs.fill !== undefined) {
    call.job.launch({
      threads: out.size,
      ports: { starts: dots.ports.starts, ends: dots.ports.ends, out: bits(out.data, 4, true) },
      params: { heads, fill: fillWord(call, out.dtype) },
      axes,
      body: `let o = i; ${dots.prepare}
        if (any(rows == vec2(SKIPPED))) { set_out(i, p.fill); }`,
    });
  }
  return convert(call.job, out, dtype);
}

/** A `target` is the call's first input, so the others then come one later. */
function reduceEdges(call: Call, from: Rows, to: Rows, target?: Stored): Stored {
  const { job, plan } = call;
  const first = target ? 1 : 0;
  const overflow = target ? undefined : overflowCheck(call, plan.index.picks, 0, 3);
  const parts = headsOf(call, first + 3);
  if (overflow) parts[1] = 1;
  const ports = {
    ...table(call, 'x', [first, first + 4, call.attrs.bits], parts[1], scalarOf(wideType(call))),
    weights: wide(call, first + 3, 1),
  };
  const weighted = overflow
    ? 'wideProduct(x(far), weights(head))'
    : productOf(call, 'x(far)', 'weights(head)', parts[1]);
  const plain = overflow ? 'wideOf(x(far))' : 'x(far)';
  const term = `b = ${ports.weights ? weighted : plain};`;
  return convert(
    job,
    reduceByEnd(call, parts, to, from, plan.reduce, ports, term, target, overflow),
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
  return reduceEdges(call, ids, ownRows(call.job, bagIds(call, 1).data, call.plan.index, true));
}

function gatherDot(call: Call): Stored {
  const [, heads, length] = call.plan.split;
  const scalar = scalarOf(call.plan.dtype);
  const lanes = scalar === 'f32' ? lanesFor(length) : 1;
  const ports = {
    ...table(call, 'x', [0, 4, call.attrs.aBits], lanes, scalar),
    ...table(call, 'y', [2, 6, call.attrs.bBits], lanes, scalar),
  };
  const [from, to] = [rowsOf(call, 1, 'source'), rowsOf(call, 3)];
  // The plan addresses codes, of which a byte may hold two.
  const ends = [from, { ...to, addressing: { ...to.addressing, width: heads * length } }] as const;
  return dotEdges(
    call,
    0,
    [heads, lanes],
    ends,
    call.plan.walks[0],
    ports,
    scalar === 'f32'
      ? `let b = ${productOf(call, 'x(start)', 'y(end)', lanes)};`
      : 'let b = wideProduct(x(start), y(end));',
  );
}

/** Reduces a term for each edge into the rows at the edges' ends. The term sees the edge's value `m`. */
type ReduceAtEnds = (how: string, term: string, ports?: Ports) => Stored;

/** How the gradient of a minimum, maximum or product reaches the values that were reduced. */
interface EdgeGradient {
  /** Two tables with the shape of the result, which `expression` reads as `each` and `known`. */
  readonly each: Stored;
  readonly known: Stored;
  /** Statements that prepare for `expression`, given the edge's value `m`. */
  readonly prepare: string;
  /** The gradient of `m`, for an edge that ends in the cell `end`. */
  readonly expression: (end: string) => string;
}

function combined(call: Call, a: Stored, b: Stored, result: string): Stored {
  const out = call.job.allocate('float32', b.size);
  map(call.job, out, { operands: [a, b], result });
  return out;
}

/** The edges that tie with the extreme split `dy` evenly. An extreme of NaN passes NaN to them all. */
function extremeGradient(call: Call, atEnds: ReduceAtEnds, lanes: Lanes): EdgeGradient {
  const known = atEnds(call.plan.reduce, 'b = m;');
  const ties = atEnds('sum', 'b = V(m == known(cell));', { known: numbers(known, lanes) });
  const ofLoser = (end: string): string =>
    `select(V(), known(${end}), ${isNan(`known(${end})`, lanes)})`;
  return {
    each: combined(call, storedAt(call, 0), ties, unlessZeroCotangent('a', 'a / b', 4)),
    known,
    prepare: '',
    expression: (end) => `select(${ofLoser(end)}, each(${end}), m == known(${end}))`,
  };
}

/**
 * An edge gets `dy` times the product of the other edges' values. The whole product is kept as a
 * fraction and an exponent, so it cannot overflow or underflow, and the edge's own value is divided
 * out of both. Zeros and infinities cannot be divided out, so they count as ±1 and are tallied in
 * the exponent instead: a zero as -2^16 and an infinity as 2^20. NaN counts as both, being 0 times ∞.
 */
function productGradient(call: Call, atEnds: ReduceAtEnds, lanes: Lanes): EdgeGradient {
  const words = vectorOf('u32', lanes);
  const prepare = `
    let size = bitcast<${words}>(m) & ${words}(0x7fffffff);
    let isInfinite = size >= ${words}(0x7f800000);
    let isZero = (m == V()) | ${isNan('m', lanes)};
    let own = frexp(select(m, select(V(1), V(-1), m < V()), isZero | isInfinite));
    let exponent = select(V(own.exp), V(-0x1p16), isZero);`;
  const term = `${prepare} b = own.fract; lost += exponent;`;
  const infinities = atEnds('sum', `${prepare} b = V(isInfinite);`);
  const packed = 'clamp(a, vec4f(-0x1p17), vec4f(0x1p14)) + min(b, vec4f(2)) * 0x1p20';
  const expression = (end: string): string => {
    const tally = `(known(${end}) - V(isInfinite) * 0x1p20)`;
    const power = `(${tally} - round(${tally} * 0x1p-20) * 0x1p20 - exponent)`;
    const fraction = `(each(${end}) / own.fract)`;
    // One power of two cannot span the range of floats, so it is applied in two halves.
    const half = (rounding: string): string =>
      `${vectorOf('i32', lanes)}(${rounding}(clamp(${power}, V(-252), V(252)) / 2))`;
    const finite = `bitcast<${words}>(ldexp(ldexp(${fraction}, ${half('floor')}), ${half('ceil')}))`;
    const infinite = `(bitcast<${words}>(${fraction}) & ${words}(0x80000000)) | ${words}(0x7f800000)`;
    const special = `select(${infinite}, ${words}(0x7fc00000), ${power} < V(-0x1p15))`;
    return `bitcast<V>(select(${finite}, ${special}, ${tally} > V(0x1p19)))`;
  };
  return {
    each: combined(call, storedAt(call, 0), atEnds('fraction', term), 'a * b'),
    known: combined(call, atEnds('exponent', term), infinities, packed),
    prepare,
    expression,
  };
}

function gatherReduceGrad(call: Call): Stored[] {
  const { job, plan } = call;
  const parts = headsOf(call, 4);
  const [, lanes] = parts;
  const [from, to] = [rowsOf(call, 2, 'source'), rowsOf(call, 3)];
  const edges = { x: wide(call, 1, lanes), weights: wide(call, 4, 1) };
  const valueAt = (start: string): string =>
    `let m = x(${start})${edges.weights ? ' * weights(head)' : ''};`;
  const atEnds: ReduceAtEnds = (how, term, ports) =>
    reduceByEnd(call, parts, to, from, how, { ...edges, ...ports }, valueAt('far') + term);
  const gradient = (plan.reduce === 'prod' ? productGradient : extremeGradient)(
    call,
    atEnds,
    lanes,
  );
  const ports = {
    ...edges,
    each: numbers(gradient.each, lanes),
    known: numbers(gradient.known, lanes),
  };
  /** Sets `dm`, the gradient of the value of an edge between two cells. */
  const backAlong = (start: string, end: string): string =>
    `${valueAt(start)} ${gradient.prepare}
    let dm = ${unlessZeroCotangent(`each(${end})`, gradient.expression(end), lanes)};`;
  const times = (factor: string): string => unlessZeroCotangent('dm', `dm * ${factor}`, lanes);
  const dx = (): Stored => {
    const term = `${backAlong('cell', 'far')} b = ${edges.weights ? times('weights(head)') : 'dm'};`;
    return reduceByEnd(call, parts, from, to, 'sum', ports, term);
  };
  const dWeights = (): Stored => {
    const product = `${backAlong('start', 'end')} let b = ${times('x(start)')};`;
    return dotEdges(call, 1, parts, [from, to], [[plan.index.picks, 1, 1]], ports, product);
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
    run: (call) => reduceEdges(call, rowsOf(call, 1, 'source'), rowsOf(call, 2)),
  },
  scatterGathered: {
    dtypes: numeric,
    run(call) {
      const target = newOutput(call);
      copy(call.job, target, storedAt(call, 0));
      return reduceEdges(call, rowsOf(call, 2, 'source'), rowsOf(call, 3), target);
    },
  },
  embeddingBag: { dtypes: tableTypes, results: withHalf, run: embeddingBag },
  bagIds: { run: (call) => bagIds(call, 0) },
  gatherDot: { dtypes: tableTypes, results: withHalf, run: gatherDot },
  gatherReduceGrad: { dtypes: withNarrow, results: withHalf, run: gatherReduceGrad },
};
