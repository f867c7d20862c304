// nn.EmbeddingBag as PyTorch's exporters write it, for each of its options.
import { body, integers, model, node, tensorProto, valueInfo } from './writer.js';

export const [ROWS, WIDTH] = [7, 3];
export const TABLE = Float32Array.from({ length: ROWS * WIDTH }, (_, at) => ((at * 5) % 11) - 6);

const REDUCTIONS = { sum: 'ReduceSum', mean: 'ReduceMean', max: 'ReduceMax' };

const branch = (condition, output, [yes, ...whenTrue], [no, ...whenFalse]) =>
  node('If', [condition], output, {
    then_branch: body([], whenTrue, [yes]),
    else_branch: body([], whenFalse, [no]),
  });

const boundsOf = ({ hasLast }) =>
  hasLast
    ? node('Identity', ['offsets'], 'bounds')
    : node('Concat', ['offsets', 'length'], 'bounds', { axis: 0 });

/** A count of trips, and one scan output. */
function legacy(options) {
  const { reduce, hasWeights, step = '[1]' } = options;
  const weigh = [
    node('Slice', ['weights', 'from', 'to', '[0]'], 'some'),
    node('Unsqueeze', ['some', '[1]'], 'column'),
    node('Mul', ['rows', 'column'], 'weighted'),
  ];
  const nodes = [
    node('Gather', ['starts', 'trip'], 'start'),
    node('Gather', ['ends', 'trip'], 'end'),
    node('Unsqueeze', ['start', '[0]'], 'from'),
    node('Unsqueeze', ['end', '[0]'], 'to'),
    node('Slice', ['ids', 'from', 'to', '[0]', step], 'picks'),
    node('Gather', ['table', 'picks'], 'rows'),
    ...(hasWeights ? weigh : []),
    node(REDUCTIONS[reduce], [hasWeights ? 'weighted' : 'rows', '[0]'], 'row', { keepdims: 0 }),
    node('Cast', ['true'], 'more', { to: 9 }),
  ];
  return [
    boundsOf(options),
    node('Slice', ['bounds', '[0]', '[all]', '[0]', '[1]'], 'starts'),
    node('Slice', ['bounds', options.reach ?? '[1]', '[all]', '[0]', '[1]'], 'ends'),
    node('Shape', ['ends'], 'counts'),
    node('Gather', ['counts', '0'], 'count'),
    node('Loop', ['count', 'true'], 'y', { body: body(['trip', 'go'], nodes, ['more', 'row']) }),
  ];
}

/** A counter and a sequence. `trip` makes `row` for the bag `i`. */
const dynamoAround = (options, trip) => [
  options.hasWeights
    ? node('Identity', ['weights'], 'factors')
    : node('Expand', ['1.0', 'length'], 'factors'),
  node('Gather', ['table', 'ids'], 'all rows'),
  node('Unsqueeze', ['factors', '[1]'], 'column'),
  node('Mul', ['all rows', 'column'], 'weighted'),
  boundsOf(options),
  node('Size', ['offsets'], 'size'),
  node('Sub', ['size', options.hasLast ? '1' : '0'], 'count'),
  node('SequenceEmpty', [], 'none'),
  node('Less', ['0', 'count'], 'any'),
  node('Loop', ['', 'any', '0', 'none'], ['counted', 'list'], {
    body: body(
      ['trip', 'go', 'i', 'before'],
      [
        node('Add', ['i', '1'], 'next'),
        ...trip,
        node('SequenceInsert', ['before', 'row'], 'after'),
        node('Less', ['next', 'count'], 'more'),
      ],
      ['more', 'next', 'after'],
    ),
  }),
  node('ConcatFromSequence', ['list'], 'y', { axis: 0 }),
];

const ZEROS = ['blank', node('Identity', ['zeros'], 'blank')];

/** A mean or a maximum treats the last bag apart. */
function dynamo(options) {
  const { reduce, divisor = 'rest' } = options;
  const pool = (type, end, output) => [
    node('Slice', ['weighted', 'start', end], `${output} rows`),
    node(type, [`${output} rows`, '[0]'], output),
  ];
  const mean = [
    ...pool('ReduceSum', 'end', 'total'),
    node('Shape', ['ids'], 'n', { start: 0, end: 1 }),
    node('Sub', ['n', 'start'], 'rest'),
    node('Greater', ['rest', '0'], 'has rest'),
    branch(
      'has rest',
      'final',
      ['mean', node('CastLike', [divisor, 'weighted'], 'by'), node('Div', ['total', 'by'], 'mean')],
      ['same', node('Identity', ['total'], 'same')],
    ),
  ];
  const pooled = [
    node('Sub', ['count', '1'], 'last'),
    node('Equal', ['i', 'last'], 'is last'),
    branch(
      'is last',
      'pooled',
      ['final', ...(reduce === 'mean' ? mean : pool('ReduceMax', 'length', 'final'))],
      ['usual', ...pool(REDUCTIONS[reduce], 'end', 'usual')],
    ),
  ];
  return dynamoAround(options, [
    node('Reshape', ['i', '[-1]'], 'at'),
    node('Add', ['at', '1'], 'at + 1'),
    node('Add', ['at', '[2]'], 'at + 2'),
    node('Slice', ['bounds', 'at', 'at + 1'], 'start'),
    node('Slice', ['bounds', 'at + 1', 'at + 2'], 'end'),
    node('Equal', ['start', 'end'], 'is empty'),
    branch('is empty', 'row', ZEROS, [
      'pooled',
      ...(reduce === 'sum' ? pool('ReduceSum', 'end', 'pooled') : pooled),
    ]),
  ]);
}

/** An inner loop lists the positions of the ids that are not padding. */
function padded(options) {
  const look = [
    node('Gather', ['ids', 'j'], 'id'),
    node('Equal', ['id', 'padding'], 'is padding'),
    node(options.test ?? 'Not', ['is padding'], 'counts'),
    branch(
      'counts',
      'longer',
      [
        'added',
        node('Reshape', ['j', '[-1]'], 'position'),
        node('Concat', ['so far', 'position'], 'added', { axis: 0 }),
      ],
      ['same', node('Identity', ['so far'], 'same')],
    ),
    node('Add', ['j', '1'], 'j + 1'),
    node('Less', ['j + 1', 'end'], 'again'),
  ];
  return dynamoAround(options, [
    node('Gather', ['bounds', 'i'], 'start'),
    node('Gather', ['bounds', 'next'], 'end'),
    node('Less', ['start', 'end'], 'has ids'),
    node('Loop', ['', 'has ids', 'start', '[]'], ['looked', 'positions'], {
      body: body(['k', 'on', 'j', 'so far'], look, ['again', 'j + 1', 'longer']),
    }),
    node('Size', ['positions'], 'found'),
    node('Equal', ['found', '0'], 'is empty'),
    branch('is empty', 'row', ZEROS, [
      'pooled',
      node('Gather', ['weighted', 'positions'], 'rows'),
      node(REDUCTIONS[options.reduce], ['rows', '[0]'], 'pooled'),
    ]),
  ]);
}

const FORMS = { legacy, dynamo, padded };

/** With `sizes`, the numbers of ids and of offsets are fixed. Other options bend the loop. */
export function bagModel(options) {
  const { form, padding = 0, blank = 0, sizes = ['ids', 'bags'], outputs } = options;
  const lists = {
    '[]': [],
    '[0]': [0],
    '[1]': [1],
    '[2]': [2],
    '[-1]': [-1],
    '[all]': [2n ** 62n],
  };
  return model({
    inputs: [
      valueInfo('ids', 'int64', [sizes[0]]),
      valueInfo('offsets', 'int64', [sizes[1]]),
      valueInfo('weights', 'float32', [sizes[0]]),
    ],
    initializers: [
      tensorProto('table', 'float32', [ROWS, WIDTH], [9, TABLE]),
      tensorProto('zeros', 'float32', [1, WIDTH], [9, new Float32Array(WIDTH).fill(blank)]),
      tensorProto('1.0', 'float32', [1], [4, { float: 1 }]),
      tensorProto('true', 'bool', [], [5, 1]),
      ...Object.entries({ ...lists, 0: 0, 1: 1, padding }).map((entry) => integers(...entry)),
    ],
    nodes: [node('Shape', ['ids'], 'length'), ...FORMS[form](options)],
    outputs,
  });
}
