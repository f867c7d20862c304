// The dtype of each Arrow type. apache-arrow and flechette both number their types, units and
// precisions as Arrow's Schema.fbs does, with -1 for a dictionary.
import type { DType } from '../dtypes.js';
import { StrewError } from '../errors.js';

/** The fields of either library's types that matter here. */
export interface ArrowType {
  readonly typeId: number;
  readonly bitWidth?: number;
  /** apache-arrow's name for flechette's `signed`. */
  readonly isSigned?: boolean;
  readonly signed?: boolean;
  readonly precision?: number;
  readonly unit?: number;
  /** The type of a dictionary's codes. */
  readonly indices?: ArrowType;
}

const typeNames = `None Null Int Float Binary Utf8 Bool Decimal Date Time Timestamp Interval List
  Struct Union FixedSizeBinary FixedSizeList Map Duration LargeBinary LargeUtf8 LargeList
  RunEndEncoded BinaryView Utf8View ListView LargeListView`.split(/\s+/);

const dayUnit = 0;

export function isDictionary(type: ArrowType): boolean {
  return type.typeId === -1;
}

/** The dtype that a column of this type stores: for a dictionary, that of its codes. */
export function dtypeOfArrow(op: string, type: ArrowType): DType {
  if (isDictionary(type) && type.indices) return dtypeOfArrow(op, type.indices);
  const name = typeNames[type.typeId] ?? `number ${type.typeId}`;
  switch (name) {
    case 'Bool':
      return 'bool';
    case 'Int':
      return `${(type.isSigned ?? type.signed) ? 'int' : 'uint'}${type.bitWidth}` as DType;
    case 'Float':
      return `float${16 << (type.precision as number)}` as DType;
    case 'Date':
      return type.unit === dayUnit ? 'int32' : 'int64';
    case 'Time':
      return type.bitWidth === 32 ? 'int32' : 'int64';
    case 'Timestamp':
    case 'Duration':
      return 'int64';
  }
  const advice = name.includes('Utf8')
    ? 'encode it as a dictionary'
    : name === 'Decimal'
      ? 'cast it to a float or an integer'
      : 'only numbers, booleans, dates, times and dictionaries have one';
  const problem = `the column has the Arrow type ${name}, which has no dtype`;
  throw new StrewError('dtype', `${op}: ${problem}; ${advice}`);
}
