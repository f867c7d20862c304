// Gathers fused with a reduction, and their gradients. None holds the gathered rows.
import type { Stored } from '../job.js';
import { group } from '../kernels/group.js';
import { type GroupedReduction, reduceGroups } from '../kernels/grouped.js';
import { convert, map } from '../kernels/map.js';
import { reduce } from '../kernels/reduce.js';
import { type Rows, rowsOf } from '../rows.js';
import { bits, type Lanes, lanesFor, numbers, type Port, scalarOf, vectorOf } from '../wgsl.js';
import { bagIds } from './bags.js';
import { type Call, fillWord, type GpuOp, newOutput, storedAt, withHalf } from './call.js';

type Ports = GroupedReduction['ports'];

/** Float16 results are worked out in float32. */
function wideType({ plan: { dtype } }: Call): Stored['dtype'] {
  return dtype === 'float16' ? 'float32' : dtype;
}

function wide(call: Call, slot: number, lanes: Lanes): Port | undefined {
  return call.inputs[slot] && numbers(storedAt(call, slot), lanes, scalarOf(wideType(call)));
}

/**
 * Reduces the edges into the rows that they have at one end, `near`. `term` also sees `far`, the
 * cell of the same column at the other end.
 */
function reduceByEnd(
  call: Call,
  near: Rows,
  far: Rows,
  how: string,
  ports: Ports,
  term: string,
): Stored {
  const { addressing } = near;
  const out = call.job.allocate(wideType(call), addressing.rows * addressing.width);
  reduceGroups(call.job, out, {
    addressing,
    groups: near.groups(),
    reduce: how,
    fill: fillWord(call, out.dtype),
    skips: true,
    ports: { ...ports, ends: bits(far.numbers) },
    term: `
      let row = ends(pick);
      if (row == SKIPPED) { continue; }
      let far = row * p.columns + column;
      ${term}`,
  });
  return out;
}

/** For each edge, the sum over the columns of `product`, which sees the cells `start` and `end`. */
function dotEdges(call: Call, from: Rows, to: Rows, ports: Ports, product: string): Stored {
  const { picks, width } = to.addressing;
  const lanes = lanesFor(width);
  const out = call.job.allocate('float32', picks);
  reduce(call.job, out, {
    reduce: 'sum',
    length: width / lanes,
    contiguous: true,
    ports: { ...ports, starts: bits(from.numbers), ends: bits(to.numbers) },
    declarations: `alias V = ${vectorOf('f32', lanes)};
      fn term(pick: u32, start: u32, end: u32) -> f32 { ${product} return ${lanes > 1 ? 'dot(b, V(1))' : 'b'}; }`,
    prepare: 'let rows = vec2(starts(o), ends(o));',
    term: 'select(term(o, rows.x * p.length + k, rows.y * p.length + k), 0, any(rows == vec2(SKIPPED)))',
  });
  return convert(call.job, out, call.plan.dtype);
}

function reduceEdges(call: Call, from: Rows, to: Rows): Stored {
  const { job, plan } = call;
  const ports = { x: wide(call, 0, lanesFor(plan.index.width)), weights: wide(call, 3, 1) };
  const term = `b = x(far)${ports.weights ? ' * weights(pick)' : ''};`;
  return convert(job, reduceByEnd(call, to, from, plan.reduce, ports, term), plan.dtype);
}

function embeddingBag(call: Call): Stored {
  const ids = rowsOf(call, 1, 'source');
  const { data: numbers } = bagIds(call, 1);
  const addressing = call.plan.index;
  const groups = () => group(call.job, numbers, addressing, true);
  return reduceEdges(call, ids, { numbers, addressing, groups });
}

function edgeDot(call: Call): Stored {
  const lanes = lanesFor(call.plan.index.width);
  const ports = { x: wide(call, 0, lanes), y: wide(call, 2, lanes) };
  return dotEdges(
    call,
    rowsOf(call, 1, 'source'),
    rowsOf(call, 3),
    ports,
    'let b = x(start) * y(end);',
  );
}

/** For a product, `results` leaves the zeros out and `ties` counts them. */
function gatherReduceGrad(call: Call): Stored[] {
  const { job, plan } = call;
  const isProduct = plan.reduce === 'prod';
  const lanes = lanesFor(plan.index.width);
  const [from, to] = [rowsOf(call, 2, 'source'), rowsOf(call, 3)];
  const edges = { x: wide(call, 1, lanes), weights: wide(call, 4, 1) };
  const weighted = edges.weights ? ' * weights(pick)' : '';
  const message = (start: string): string => `let m = x(${start})${weighted};`;
  const tied = (end: string): string => `V(m == ${isProduct ? 'V()' : `known(${end})`})`;
  const factor = isProduct ? `(m + ${tied('')})` : 'm';
  const share = (end: string): string =>
    `each(${end}) ${isProduct ? `/ ${factor} * V(${tied(end)} == known(${end}))` : `* ${tied(end)}`}`;

  const results = reduceByEnd(
    call,
    to,
    from,
    plan.reduce,
    edges,
    `${message('far')} b = ${factor};`,
  );
  const withResults = { ...edges, known: numbers(results, lanes) };
  const ties = reduceByEnd(
    call,
    to,
    from,
    'sum',
    withResults,
    `${message('far')} b = ${tied('cell')};`,
  );
  const each = job.allocate('float32', ties.size);
  map(job, each, {
    operands: [storedAt(call, 0), isProduct ? results : ties],
    result: isProduct ? 'a * b' : 'a / b',
  });

  const ports = {
    ...edges,
    each: numbers(each, lanes),
    known: numbers(isProduct ? ties : results, lanes),
  };
  const dx = reduceByEnd(
    call,
    from,
    to,
    'sum',
    ports,
    `${message('cell')} b = ${share('far')}${weighted};`,
  );
  return [
    convert(job, dx, plan.dtype),
    edges.weights
      ? dotEdges(call, from, to, ports, `${message('start')} let b = ${share('end')} * x(start);`)
      : // Nothing asks for the gradient of absent weights.
        newOutput(call, 1),
  ];
}

export const edgeOps: Record<string, GpuOp> = {
  gatherReduce: {
    dtypes: withHalf,
    run: (call) => reduceEdges(call, rowsOf(call, 1, 'source'), rowsOf(call, 2)),
  },
  embeddingBag: { dtypes: withHalf, run: embeddingBag },
  bagIds: { run: (call) => bagIds(call, 0) },
  edgeDot: { dtypes: withHalf, run: edgeDot },
  gatherReduceGrad: { dtypes: withHalf, run: gatherReduceGrad },
};
