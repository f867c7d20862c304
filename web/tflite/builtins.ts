// TFLite's builtin operators: their names, and the options of those that have bridges.

import { damaged } from './failure.js';
import type { ScalarType, Table } from './table.js';

/** BuiltinOperator, in order. */
const NAMES = `ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE
EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D
LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6
RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM
EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND
TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN
EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX
MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV
SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT
REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV
REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU
SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU
REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE
NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL
PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS
HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE
READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM
MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX
UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT`.split(/\s/);

/**
 * Reads the op type from an OperatorCode. A custom op has its own name, and one that is missing
 * from the list above is `BUILTIN_` and its number.
 */
export function readType(code: Table): string {
  // The code has two fields. Old writers fill only the byte; new ones fill the int as well, and put
  // 127 in the byte if the code does not fit there.
  const number = Math.max(code.scalar(0, 'byte'), code.scalar(3, 'int'));
  const name = NAMES[number] ?? `BUILTIN_${number}`;
  return name === 'CUSTOM' ? code.string(1) || name : name;
}

/**
 * The schema of an op's options: their tag in the union BuiltinOptions, and their first fields, in
 * order.
 */
type Options = readonly [kind: number, fields: Readonly<Record<string, ScalarType | 'ints'>>];

const activation = { fused_activation_function: 'byte' } as const;
const reducer: Options = [27, { keep_dims: 'byte' }];

const OPTIONS: ReadonlyMap<string, Options> = new Map(
  Object.entries<Options>({
    ADD: [11, activation],
    BATCH_MATMUL: [101, { adj_x: 'byte', adj_y: 'byte' }],
    CONCATENATION: [10, { axis: 'int', ...activation }],
    DIV: [29, activation],
    FULLY_CONNECTED: [8, { ...activation, weights_format: 'byte', keep_num_dims: 'byte' }],
    GATHER: [23, { axis: 'int', batch_dims: 'int' }],
    L2_NORMALIZATION: [12, activation],
    MEAN: reducer,
    MUL: [21, activation],
    PACK: [59, { values_count: 'int', axis: 'int' }],
    REDUCE_MAX: reducer,
    REDUCE_MIN: reducer,
    REDUCE_PROD: reducer,
    RESHAPE: [17, { new_shape: 'ints' }],
    SOFTMAX: [9, { beta: 'float' }],
    SQUEEZE: [30, { squeeze_dims: 'ints' }],
    STRIDED_SLICE: [
      32,
      {
        begin_mask: 'int',
        end_mask: 'int',
        ellipsis_mask: 'int',
        new_axis_mask: 'int',
        shrink_axis_mask: 'int',
        offset: 'byte',
      },
    ],
    SUB: [28, activation],
    SUM: reducer,
  }),
);

export type Attrs = Record<string, number | number[]>;

/** The attributes of an Operator of this `type`. */
export function readOptions(type: string, operator: Table): Attrs {
  const [kind, fields] = OPTIONS.get(type) ?? [];
  const table = fields && operator.table(4);
  if (!fields || !table) return {};
  if (operator.scalar(3, 'byte') !== kind) throw damaged(`${type} has another op's options`);
  const attrs: Attrs = {};
  Object.entries(fields).forEach(([name, form], field) => {
    if (form !== 'ints') attrs[name] = table.scalar(field, form);
    else if (table.has(field)) attrs[name] = table.numbers(field, 'int');
  });
  return attrs;
}

/**
 * The attributes that give an op's result type. Writers often omit them, since TFLite's kernels use
 * the type of the last output tensor, and so does the loader.
 */
export const typeAttributes: ReadonlyMap<string, string> = new Map([
  ['CAST', 'out_data_type'],
  ['SHAPE', 'out_type'],
  ['TOPK_V2', 'output_type'],
]);
