// Which rows each set holds. `n` and `w` map standard sizes to those of the run: see sizes.js.
import { gatherDot, weightedHeads } from './attention.js';
import { onnxModels, tfliteModels } from './exports.js';
import * as job from './jobs.js';
import * as neighbours from './neighbours.js';
import * as op from './ops.js';
import * as ordering from './order.js';
import { sizing } from './sizes.js';
import * as tables from './tables.js';
import { gcnEpoch, rankingStep, recommenderStep } from './training.js';

const M = 1_000_000;
const WIDTHS = [1, 2, 3, 5, 16, 50, 100, 128, 768];
const ORDERS = ['sorted', 'zipf'];
const REDUCERS = ['max', 'mean'];

const reused = (row) => ({ ...row, reuse: true, name: `${row.name}, reused` });
const withTransfers = (row) => ({ ...row, transfers: true, name: `${row.name}, in and out` });
const tiny = (row) => ({ ...row, tiny: true, streams: false });

/** The standard shapes of the indexing ops, which the widened set varies. */
function standard({ count: n, width: w }) {
  return {
    rows: (how) => op.gather(n(32768), [n(50000), w(128)], how),
    scalars: (how) => op.gather(n(2 * M), [n(M)], how),
    gradient: () => op.gatherGrad(n(8192), [n(50000), w(64)]),
    scatter: (how) => op.scatterNd(n(200000), [n(20000), w(64)], how),
    points: () => op.scatterPoints(n(2 * M), [n(512), w(512)]),
    messages: (how) => op.messagePassing(n(500000), [n(50000), w(64)], how),
    bags: (how) => op.embeddingBag(n(2048), w(32), [n(50000), w(128)], how),
  };
}

function shortSet(size) {
  const { count: n, width: w } = size;
  const { rows, scalars, gradient, scatter, points, messages, bags } = standard(size);
  return {
    core: [
      rows(),
      scalars(),
      tiny(op.gather(8, [w(100), w(16)])),
      gradient(),
      scatter(),
      points(),
      op.add([n(4096), w(1024)], [w(1024)]),
      op.add([n(M), 3], [3]),
      op.add([n(2048), 1], [1, w(2048)]),
      op.addGrad([n(4096), w(1024)]),
      messages(),
      bags(),
    ],
    'jobs, narrow': [
      ...job.narrowJobs(n),
      job.grid(n(2 * M), w(512)),
      job.pageRank(n(M), n(100000)),
      job.adam(n(1500000)),
    ],
    'jobs, wide': job.wideJobs(n, w),
    'jobs, columns': job.columnJobs(n),
    tables: [
      ...['float32', 'int8'].map((format) => tables.nearest(10, [n(100000), w(256)], format)),
      ...['float32', 'int8'].map((format) =>
        tables.bags(n(2048), w(32), [n(200000), w(128)], format),
      ),
    ],
    reused: [reused(messages())],
    matmul: [op.matmul(n(2708), w(1433), w(16)), op.matmul(n(512), w(512), w(512))],
    onnx: [op.onnxMessagePassing(n(500000), [n(50000), w(64)])],
  };
}

function widenedSet(size) {
  const { count: n, width: w } = size;
  const { rows, scalars, gradient, scatter, points, bags } = standard(size);
  const rowsOfWidth = (width) => Math.min(M / 2, Math.round((2 * M) / width));
  const table = (width) => [n(rowsOfWidth(width) / 4), width];
  const segments = (how) => op.segmentReduce(n(50000), [n(5000), w(64)], how);
  const smallGraph = (how) => op.messagePassing(n(100000), [n(10000), w(64)], how);
  return {
    widths: [op.gather, op.scatterNd].flatMap((build) =>
      WIDTHS.map((width) => build(n(rowsOfWidth(width)), table(width))),
    ),
    axes: [
      op.gather(w(512), [n(4096), w(1024)], { axis: 1 }),
      op.gatherNd(n(M), 2, [n(1024), w(1024)]),
      op.gatherNd(n(100000), 2, [n(256), w(256), w(32)]),
      op.gatherElements([n(4096), w(256)], [n(4096), w(1024)], 1),
      op.gatherElements([n(8192), w(128)], [n(16384), w(128)], 0),
    ],
    dtypes: [
      ...['int8', 'float16', 'int64'].flatMap((dtype) => [rows({ dtype }), scalars({ dtype })]),
      ...['int8', 'int64'].map((dtype) => segments({ dtype })),
      bags({ dtype: 'float16' }),
      ...[rows, scalars, segments, bags].map((build) => build({ indexType: 'int64' })),
    ],
    reducers: [segments, smallGraph, bags].flatMap((build) =>
      REDUCERS.map((reduce) => build({ reduce })),
    ),
    attention: [
      gatherDot(n(500000), [n(50000), w(64)]),
      ...[gatherDot, weightedHeads].flatMap((build) => [
        build(n(500000), [n(50000), 8, w(8)]),
        build(n(200000), [n(10000), 4, w(32)]),
      ]),
    ],
    'tables, widened': [
      ...['float16', '4-bit'].flatMap((format) => [
        tables.nearest(10, [n(100000), w(256)], format),
        tables.bags(n(2048), w(32), [n(200000), w(128)], format),
      ]),
      ...['float32', 'int8'].flatMap((format) =>
        [{ metric: 'cosine' }, { metric: 'l2' }, { queries: 16 }].map((how) =>
          tables.nearest(10, [n(how.queries ? 20000 : 100000), w(256)], format, how),
        ),
      ),
    ],
    filters: ['int8', 'float32'].flatMap((format) => {
      const whole = tables.nearest(10, [n(200000), w(100)], format);
      return [whole, ...['mask', 'among'].map((by) => tables.filtered(whole, 0.01, by))];
    }),
    points: ['even', 'clumped'].flatMap((spread) => [
      neighbours.nearestPoints(8, n(100000), spread),
      neighbours.radiusGraph(16, n(100000), spread),
    ]),
    thin: [
      op.matmul(n(40000), w(200), 1),
      op.matmul(1, w(1024), n(4096)),
      op.matmul(n(500000), 3, 3),
      op.matmul(n(50000), w(32), w(16)),
      ...[3, 16].map((width) => op.sumRows([n(rowsOfWidth(width)), width])),
      ...[1, 3].map((width) => op.segmentReduce(n(500000), [n(1000), width], {})),
    ],
    orders: [rows, scalars, segments, smallGraph, bags].flatMap((build) =>
      ORDERS.map((order) => build({ order })),
    ),
    reused: [
      ...[rows, scalars, gradient, scatter, points, bags].map((build) => build()),
      segments({ reduce: 'max' }),
      smallGraph({ order: 'zipf' }),
    ].map(reused),
    transfers: [rows(), segments({}), op.add([n(4096), w(1024)], [w(1024)]), bags()].map(
      withTransfers,
    ),
    sorting: [
      ...['sort', 'argsort'].map((name) => ordering.sorting(name, n(M))),
      ordering.topk(10, [n(M)]),
      ordering.topk(10, [n(M)], 'ascending'),
      ordering.topk(n(M / 10), [n(M)]),
      ordering.topk(10, [n(1000), w(1000)]),
      ordering.topk(3, [n(M / 16), w(16)]),
      ordering.searchSorted(n(M), n(100000)),
    ],
    distinct: ['int32', 'int64'].flatMap((dtype) => [
      ...[100, n(30000), n(M)].map((pool) => ordering.unique(n(M), pool, { dtype })),
      ...[100, n(M / 4)].map((pool) => ordering.unique(n(M), pool, { dtype, dense: true })),
    ]),
    counting: [
      ...[128, 512].map((bins) => ordering.histogram(n(2 * M), [w(bins), w(bins)])),
      ordering.histogram(n(2 * M), [w(512), w(512)], { dtype: 'float64' }),
      ordering.histogram(n(2 * M), [w(512), w(512)], { reduce: 'mean' }),
      ordering.cumsum(n(2 * M)),
      ordering.segmentArgmax([n(M)], n(10000)),
      ordering.segmentArgmax([n(50000), w(64)], n(5000)),
    ],
    small: [op.add([4, w(16)], [w(16)]), op.scatterNd(8, [w(100), w(16)])].map(tiny),
    training: [
      recommenderStep(n(4096), n(50000), n(20000), w(32)),
      ...[false, true].flatMap((distinct) => [
        rankingStep(n(4096), n(1000), n(1700), w(64), { distinct }),
        rankingStep(n(4096), n(6000), n(4000), w(64), { distinct }),
        rankingStep(n(4096), n(200000), n(500000), w(64), { distinct }),
      ]),
      gcnEpoch(n(2708), n(13264), w(1433)),
    ],
  };
}

const listed = (set) =>
  Object.entries(set).flatMap(([group, rows]) => rows.map((row) => ({ ...row, group })));

/** On a GPU the large rows of the short set run resident, and single ops again with their transfers. */
function gpuRows(size) {
  const { count: n, width: w } = size;
  const rows = listed(shortSet(size)).filter(
    (row) => !row.tiny && row.op !== 'onnx' && !job.OWN_JOBS[row.options?.kind],
  );
  const moved = rows.filter((row) => !row.reuse && row.op !== 'job').map(withTransfers);
  const more = listed({
    'other ops': [
      gatherDot(n(500000), [n(50000), w(64)]),
      weightedHeads(n(500000), [n(50000), 8, w(8)]),
      ordering.histogram(n(2 * M), [w(512), w(512)]),
      ordering.topk(10, [n(M)]),
      ordering.cumsum(n(2 * M)),
    ],
    training: [recommenderStep(n(4096), n(50000), n(20000), w(32))],
  });
  return [...rows, ...more, ...moved.map((row) => ({ ...row, group: 'transfers' }))];
}

/** The rows whose WebGPU traffic is counted: those that are raced, and some that are not. */
export function countedRows(options) {
  const size = sizing({ odd: options.odd });
  const { count: n, width: w } = size;
  const kernels = [
    op.scatterNd(n(4096), [n(50000), w(64)]),
    ordering.sorting('sort', n(M)),
    op.softmax([n(1000), w(128)]),
    op.sumRows([n(M / 10), w(128)]),
    tables.nearest(10, [n(100000), w(128)], 'float32', { queries: n(1000) }),
    tables.nearest(10, [n(100000), w(128)], 'float32', { queries: n(100000) }),
    op.matmul(n(4096), w(4096), w(4096)),
  ];
  return [...gpuRows(size), ...listed({ kernels })];
}

/** Their only peer, and so their reference, needs a browser. */
export const hasTfliteRows = ({ all, models, browser }) => Boolean((all || models) && browser);

function modelRows(options, size) {
  if (options.lacksModels) return [];
  const tflite = hasTfliteRows(options) ? tfliteModels(size) : [];
  return listed({ models: onnxModels(size), 'models, TFLite': tflite });
}

/** Whether a run goes beyond the jobs. Such a run is in Node and has the peers, unless told otherwise. */
export const isSurvey = ({ ops, all, models, scale, webgpu }) =>
  Boolean(ops || all || models || scale || webgpu);

/** Every row of a run, before `--filter`, with counts multiplied by `factor`. */
export function rowsFor(options, factor = 1) {
  const size = sizing({ odd: options.odd, factor });
  if (options.webgpu) return gpuRows(size);
  if (options.models) return modelRows(options, size);
  if (!isSurvey(options) && !options.filter) {
    return listed(shortSet(size)).filter(({ op }) => op === 'job');
  }
  const widened = options.all ? [...listed(widenedSet(size)), ...modelRows(options, size)] : [];
  return [...listed(shortSet(size)), ...widened];
}

export const CORE_ROWS = shortSet(sizing({})).core.length;
