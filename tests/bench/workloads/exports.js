// The "models" group: files as PyTorch, PyG and TensorFlow export them, fed at real sizes.
import { widened } from './arrays.js';

/** Where the files lie in the outside data, and where a page finds them. */
export const MODELS = 'data/models';

async function readExport(folder, file) {
  if (globalThis.process) {
    const { readShared } = await import('../../support/shared-path.js');
    return new Uint8Array(readShared(MODELS, folder, file));
  }
  const response = await fetch(`/${MODELS}/${folder}/${file}`);
  if (!response.ok) throw new Error(`${folder}/${file} is absent`);
  return new Uint8Array(await response.arrayBuffer());
}

const int32s = (shape, data) => ({ data, shape, dtype: 'int32' });

/** `count` different numbers below `limit`. */
function distinct(source, count, limit) {
  const all = Int32Array.from({ length: limit }, (_, at) => at);
  for (let at = 0; at < count; at++) {
    const other = at + Math.floor(source.next() * (limit - at));
    [all[at], all[other]] = [all[other], all[at]];
  }
  return int32s([count], all.slice(0, count));
}

/** The group of each of `count` items, which fall in order into `groups` of about one size. */
const grouped = (count, groups) =>
  int32s(
    [count],
    Int32Array.from({ length: count }, (_, at) => (at * groups) / count),
  );

/** Where each of `bags` starts among `count` ids. Some are empty. */
function offsets(source, bags, count) {
  const starts = source.indices([bags], count, { order: 'sorted' });
  starts.data[0] = 0;
  return starts;
}

/**
 * A row of each of `folders`. `feeds(source)` gives its inputs in the order of the folder's case, or
 * `{ arrays, expected }` where no peer gives the right result.
 */
function rows(folders, sizes, feeds, more = {}) {
  return folders.split(' ').map((folder) => ({
    op: 'model',
    name: `${folder}, ${sizes}`,
    referee: folder.startsWith('tflite') ? 'litert' : 'ort',
    transfers: true,
    streams: false,
    tolerance: 1e-4,
    ...more,
    async make(source) {
      const about = JSON.parse(new TextDecoder().decode(await readExport(folder, 'case.json')));
      const { inputs, outputs } = about.signature ?? about;
      const made = await feeds(source);
      const { arrays = made, expected } = made;
      const job = {
        format: about.format,
        model: await readExport(folder, about.model),
        data: Object.fromEntries(inputs.map((name, at) => [name, arrays[at]])),
        outputs,
        expected: expected && { [outputs[0]]: expected },
      };
      const { dataFile } = more;
      return dataFile ? { ...job, files: { [dataFile]: await readExport(folder, dataFile) } } : job;
    },
  }));
}

function sizesOf({ count: n, width: w }) {
  const [nodes, edges, bags, length] = [n(30000), n(250000), n(3000), w(40)];
  return {
    nodes,
    edges,
    bags,
    length,
    batch: n(10000),
    graphSize: `${nodes} nodes, ${edges} edges`,
    bagSize: `${bags} bags of ${length}`,
  };
}

/** Every file whose sizes are open. */
export function onnxModels(size) {
  const { nodes, edges, bags, length, batch, graphSize, bagSize } = sizesOf(size);
  const longs = (source, shape, limit) => widened(source.indices(shape, limit));
  const tokens = (source) => [longs(source, [bags, length], 100)];
  const ragged = (source) => [
    longs(source, [bags * length], 100),
    widened(offsets(source, bags, bags * length)),
    source.values([bags * length]),
  ];
  const graph = (source) => [source.values([nodes, 8]), longs(source, [2, edges], nodes)];
  return [
    rows(
      'sage_dynamo sage_legacy gcn_legacy gat_legacy gat_no_loops_dynamo index_add_dynamo072 ' +
        'scatter_max_dynamo scatter_max_legacy',
      graphSize,
      graph,
    ),
    rows('gin_pool_dynamo', graphSize, (source) => [
      ...graph(source),
      widened(grouped(nodes, Math.ceil(nodes / 30))),
    ]),
    rows('meshgraphnet_legacy', graphSize, (source) => [
      ...graph(source),
      source.values([edges, 8]),
    ]),
    rows(
      'bag_sum_dynamo072 bag_sum_legacy bag_mean_legacy bag_mean_padding_dynamo ' +
        'sentence_padded_legacy text_classifier_dynamo text_classifier_legacy',
      bagSize,
      tokens,
    ),
    rows('external_data_dynamo', bagSize, tokens, { dataFile: 'model.onnx.data' }),
    // An activation that lies between two steps of the quantisation may round either way.
    rows('quantised_legacy', bagSize, tokens, { tolerance: 1e-2 }),
    rows(
      'bag_offsets_dynamo072 bag_offsets_legacy bag_weights_dynamo072 ' +
        'bag_weights_padding_dynamo sentence_static_legacy',
      bagSize,
      ragged,
    ),
    rows('masked_mean_dynamo masked_mean_legacy', bagSize, (source) => [
      ...tokens(source),
      longs(source, [bags, length], 2),
    ]),
    rows('two_tower_dynamo', bagSize, (source) => [longs(source, [bags], 34), ...tokens(source)]),
    rows('dlrm_dynamo dlrm_legacy', `${batch} rows`, (source) => [
      source.values([batch, 13]),
      longs(source, [batch, 3], 100),
    ]),
    rows('deepfm_dynamo', `${batch} rows`, (source) => [longs(source, [batch, 5], 20)]),
    rows(
      'index_add_unique_legacy index_put_dynamo072 index_put_legacy',
      `${batch} of ${nodes} rows`,
      (source) => [
        source.values([nodes, 4]),
        widened(distinct(source, batch, nodes)),
        source.values([batch, 4]),
      ],
    ),
    rows('pointpillars_legacy', `${batch} pillars`, (source) => [
      source.values([batch, 6, 4]),
      source.coordinates(batch, [10, 12]),
    ]),
  ].flat();
}

/** The folder's own small case, over and over, with each id ten times. */
async function repeatedSegments(count) {
  const stored = async (name, Type) => {
    const bytes = await readExport('tflite_segment_sum', `${name}.npy`);
    // The header's text starts at byte 10, and ends with a line feed.
    return new Type(bytes.slice(bytes.indexOf(10, 10) + 1).buffer);
  };
  const ids = await stored('input_0', Int32Array);
  const bags = await stored('input_1', Int32Array);
  const sums = await stored('output_0', Float32Array);
  const [period, copies] = [bags.at(-1) + 1, 10];
  const [allIds, allBags] = [[], []];
  for (let bag = 0; bag < count; bag++) {
    const members = ids.filter((_, at) => bags[at] === bag % period);
    for (let copy = 0; copy < copies; copy++) allIds.push(...members);
    while (allBags.length < allIds.length) allBags.push(bag);
  }
  const length = (count * sums.length) / period;
  return {
    arrays: [allIds, allBags].map((list) => int32s([list.length], Int32Array.from(list))),
    expected: Float32Array.from({ length }, (_, at) => copies * sums[at % sums.length]),
  };
}

function scatteredPoints(source, count, [height, width]) {
  const points = source.coordinates(count, [height, width]);
  const updates = source.values([count, 3]);
  const expected = new Float32Array(height * width * 3);
  for (let at = 0; at < count; at++) {
    const cell = points.data[2 * at] * width + points.data[2 * at + 1];
    for (let k = 0; k < 3; k++) expected[3 * cell + k] += updates.data[3 * at + k];
  }
  return { arrays: [int32s([3], Int32Array.of(height, width, 3)), points, updates], expected };
}

/** Each row says the `outputShape` of its results, which LiteRT.js cannot work out. */
export function tfliteModels(size) {
  const { nodes, edges, bags, length, batch, graphSize, bagSize } = sizesOf(size);
  const tokens = (source) => [source.indices([bags, length], 200)];
  const image = [size.width(256), size.width(256)];
  const giving = (outputShape, folders, sizes, feeds) =>
    rows(folders, sizes, feeds, { outputShape });
  return [
    giving([nodes, 8], 'tflite_messages_sum tflite_messages_max', graphSize, (source) => [
      source.indices([edges], nodes),
      source.values([nodes, 8]),
      source.indices([edges], nodes),
    ]),
    giving([bags, 4], 'tflite_text_classifier tflite_text_masked', bagSize, tokens),
    // LiteRT.js quantises the activations too, which costs it this much.
    rows('tflite_text_dynamic_range', bagSize, tokens, { outputShape: [bags, 4], tolerance: 2e-2 }),
    giving([bags, 5], 'tflite_recommender', bagSize, (source) => [
      source.indices([bags], 50),
      ...tokens(source),
    ]),
    giving([bags, 16], 'tflite_segment_sum', `${bags} bags`, () => repeatedSegments(bags)),
    giving([edges, 3], 'tflite_gather_nd', `${edges} points`, (source) => [
      source.coordinates(edges, image),
      source.values([...image, 3]),
    ]),
    giving([...image, 3], 'tflite_scatter_nd_dynamic', `${edges} points`, (source) =>
      scatteredPoints(source, edges, image),
    ),
    giving([nodes, 4], 'tflite_tensor_scatter_update', `${batch} of ${nodes} rows`, (source) => [
      { ...distinct(source, batch, nodes), shape: [batch, 1] },
      source.values([nodes, 4]),
      source.values([batch, 4]),
    ]),
  ].flat();
}
