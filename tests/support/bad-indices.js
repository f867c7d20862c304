// Calls with one bad index, whose error must be worded alike wherever and however they run.

import * as strew from 'strew';

const { embeddingBag, gather, gatherDot, gatherReduce, grad, segmentReduce } = strew;

/** Each call takes a table of this shape, and these ids. */
export const TABLE_SHAPE = [4, 2];
export const BAD_IDS = Int32Array.of(0, 1, 9, 2);

const good = Int32Array.of(0, 1, 2, 3);

const LOOKUPS = {
  gather: (x, ids) => gather(x, ids),
  gatherNd: (x, ids) => strew.gatherNd(x, ids.reshape([2, 2])),
  gatherElements: (x, ids) => strew.gatherElements(x, ids.reshape([2, 2])),
  scatter: (x, ids) => strew.scatter(x, ids, x),
  'a summing scatter': (x, ids) => strew.scatter(x, ids, x, { reduce: 'sum' }),
  scatterNd: (x, ids) => strew.scatterNd(ids.expandDims(1), x, TABLE_SHAPE),
  'a mean by segment': (x, ids) => segmentReduce(x, ids, 3, { reduce: 'mean' }),
  'a sum by segment': (x, ids) => segmentReduce(x, ids, 3),
  'a maximum by segment': (x, ids) => segmentReduce(x, ids, 3, { reduce: 'max' }),
  segmentSoftmax: (x, ids) => strew.segmentSoftmax(x, ids, 3),
  'the starts of edges': (x, ids) => gatherReduce(x, ids, good, 4),
  'the ends of edges': (x, ids) => gatherReduce(x, good, ids, 3, { reduce: 'mean' }),
  embeddingBag: (x, ids) => embeddingBag(x, ids.reshape([2, 2])),
  offsets: (x, offsets) => embeddingBag(x, good, { offsets }),
  gatherDot: (x, ids) => gatherDot(x, good, x, ids),
  'gatherDot of all pairs': (x, ids) => gatherDot(x, ids, x, [[0], [1]]),
  'a chain that starts badly': (x, ids) => segmentReduce(gather(x, ids), good, 4),
  'a chain that ends badly': (x, ids) => segmentReduce(gather(x, good), ids, 4),
  'a chain with the same ids at both ends': (x, ids) => segmentReduce(gather(x, ids), ids, 20),
  'a gather that is summed': (x, ids) => gather(x, ids.reshape([2, 2])).sum({ axis: 1 }),
  'a product of gathers': (x, ids) => gather(x, good).mul(gather(x, ids)).sum({ axis: 1 }),
};

const OF_FLOATS = {
  ...LOOKUPS,
  ...Object.fromEntries(
    Object.entries(LOOKUPS).map(([name, call]) => [
      `the gradient of ${name}`,
      // The value is not wanted, so a program drops the op that the caller gave the ids to.
      // The factor puts the gradient that flows back on the table's device.
      (x, ids) => grad((v) => call(v, ids).mul(x.sum()).sum())(x)[0],
    ]),
  ),
};

const OF_CODES = {
  'a gather of codes': (codes, ids) => gather({ codes, scales: 2 }, ids),
  'a gather of decoded rows': (codes, ids) => gather(strew.dequantize({ codes, scales: 2 }), ids),
  'a gather of a cast': (codes, ids) => gather(codes.cast('float32'), ids),
};

const withDType = (calls, dtype) =>
  Object.entries(calls).map(([name, call]) => ({ name, call, dtype }));

/** `dtype` is that of the table. */
export const BAD_CALLS = [...withDType(OF_FLOATS, 'float32'), ...withDType(OF_CODES, 'int8')];
