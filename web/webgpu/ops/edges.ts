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
import { bits, type Lanes, lanesFor, numbers, type Port, scalarOf, vectorOf } from '../wgsl.js';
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
  const weighted = overflow ? 'wideProduct(x(far), weights(head))' : 'x(far) * weights(head)';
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
    scalar === 'f32' ? 'let b = x(start) * y(end);' : 'let b = wideProduct(x(start), y(end));',
  );
}

/**
 * Each edge gets a share of `each` at its end, by what is `known` there: the extreme that it must tie
 * with, or the exponent of the product. A zero factor is 1 with an exponent that nothing makes up for.
 */
function gatherReduceGrad(call: Call): Stored[] {
  const { job, plan } = call;
  const isProduct = plan.reduce === 'prod';
  const parts = headsOf(call, 4);
  const [, lanes] = parts;
  const [from, to] = [rowsOf(call, 2, 'source'), rowsOf(call, 3)];
  const edges = { x: wide(call, 1, lanes), weights: wide(call, 4, 1) };
  const weighted = edges.weights ? ' * weights(head)' : '';
  const message = (start: string): string =>
    `let m = x(${start})${weighted};
    let own = frexp(select(m, V(1), m == V()));
    let exponent = select(V(own.exp), V(-65536), m == V());`;
  const tied = (end: string): string => `V(m == known(${end}))`;
  // In two halves, since one power of 2 does not span the floats.
  const half = (end: string): string => `clamp(known(${end}) - exponent, V(-252), V(252)) / 2`;
  const scaled = (value: string, power: string): string =>
    `ldexp(${value}, ${vectorOf('i32', lanes)}(${power}))`;
  const share = (end: string): string =>
    isProduct
      ? scaled(scaled(`each(${end}) / own.fract`, `floor(${half(end)})`), `ceil(${half(end)})`)
      : `each(${end}) * ${tied(end)}`;
  const atEnds = (how: string, term: string, ports?: Ports): Stored =>
    reduceByEnd(call, parts, to, from, how, { ...edges, ...ports }, message('far') + term);

  const term = isProduct ? 'b = own.fract; lost += exponent;' : 'b = m;';
  const known = numbers(atEnds(isProduct ? 'exponent' : plan.reduce, term), lanes);
  const factors = isProduct
    ? atEnds('fraction', term)
    : atEnds('sum', `b = ${tied('cell')};`, { known });
  const each = job.allocate('float32', factors.size);
  map(job, each, {
    operands: [storedAt(call, 0), factors],
    result: isProduct ? 'a * b' : 'a / b',
  });

  const ports = {
    ...edges,
    each: numbers(each, lanes),
    known,
  };
  const dx = (): Stored =>
    reduceByEnd(
      call,
      parts,
      from,
      to,
      'sum',
      ports,
      `${message('cell')} b = ${share('far')}${weighted};`,
    );
  return [
    call.attrs.weightsOnly ? newOutput(call, 0) : convert(job, dx(), plan.dtype),
    edges.weights
      ? dotEdges(
          call,
          1,
          parts,
          [from, to],
          [[plan.index.picks, 1, 1]],
          ports,
          `${message('start')} let b = ${share('end')} * x(start);`,
        )
      : newOutput(call, 1),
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
