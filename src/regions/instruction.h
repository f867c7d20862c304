// The instruction set of regions.
//
// A region is straight-line code: a list of instructions, each of which reads the results of
// earlier ones. Every result is a dense array, and has no shape beyond a division into rows. The
// region runs the whole list on one block of rows at a time, so no result ever exists in full
// unless it is stored.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "core/shared.h"
#include "indexing/scatter_job.h"
#include "kernels/coded_rows.h"
#include "kernels/map.h"

namespace strew {

// An instruction's position in its list, which also stands for its result.
using InstructionId = int32_t;
inline constexpr InstructionId kNoInstruction = -1;

// Each comment lists the operands in parentheses, with optional ones marked `?`, and names the
// fields of Instruction that the opcode reads.
enum class Opcode : uint8_t {
  // () The region's input tensor number `input`.
  kInput,
  // () One element, whose bits are `constant`.
  kConstant,
  // (x) All of the invariant x, once for each row.
  kTile,
  // () Row numbers that follow `pattern`, for a kDot whose table is not gathered.
  kPattern,
  // (x, y?, z?) The element-wise `function`, which `kernel` computes.
  kMap,
  // (x) Converts x to `dtype`.
  kCast,
  // (x) Broadcasts [outer, inner] to the [outer, length, inner] of `split`.
  kRepeat,
  // (x) The same range of `columns` from each row of x.
  kColumns,
  // (x, y) Each row of x, followed by the same row of y.
  kJoin,
  // (indices) Checks indices under `bounds`, and gives the uint32 row number that `addressing`
  // assigns to each pick. Only this and an exact kReduce can fail within a block.
  kResolve,
  // (table, row numbers) Gathers rows from an invariant table. A skipped pick gives `fill`, here
  // and in the next two.
  kPick,
  // (x, row numbers) Gathers within each row of x. The row numbers are invariant.
  kPickInRows,
  // (codes, row numbers, scales, biases?) Gathers rows of a table in `coding`, as float32.
  kDecode,
  // (x) Applies `reduce` along the middle axis of `split`.
  kReduce,
  // (x) The position of the maximum along the middle axis of `split`. Either x is bool and marks
  // the maxima, or it is float32 and the axis is short and last.
  kArgmax,
  // (x) Divides each run of `split.length` elements by its norm, or by `least_norm` if larger.
  kNormalize,
  // (table, row numbers, table, row numbers) Dot products of rows `split.length` long. `function`
  // is the product that is summed.
  kDot,
  // (x) Writes x to the region's output number `output`. With no output, it writes to a buffer that
  // a kScatter reads.
  kStore,
  // (x) Applies `reduce` over all rows, each `split.inner` wide, and writes that to `output`.
  kTotal,
  // (row numbers, updates, table?) Scatters into `output` with `addressing`, `bounds` and `reduce`.
  // `start` says whether it begins with the table or with `fill`.
  kScatter,
  // (row numbers, updates) The first half of a narrow scatter, which runs on each block. It applies
  // `reduce` to a record of a table and the updates of each pick in turn. The table has
  // `addressing->rows` records of `columns.stride` elements of `dtype`, and a few more for skipped
  // picks. `size` is that of the updates, and the instruction's address is that of the table.
  kAccumulate,
  // (kAccumulate, none, table?) The second half, which runs after the last block. It writes the
  // `columns` of the records to `output`, and reads the same other fields as a kScatter. Any column
  // of ones is the last of the record.
  kFinish,
};

// What a kMap computes.
struct MapFunction {
  enum class Kind : uint8_t {
    kUnary,
    kBinary,
    kSelect,  // (condition, value if true, value if false)
    kClip,    // (x, least, most)
  };

  Kind kind = Kind::kUnary;
  Unary unary = {};
  Binary binary = {};

  bool operator==(const MapFunction& other) const = default;
};

// Row numbers that count through `period` rows, do so `repeats` times, and then go on to the next
// `period` rows. With 2 and 3 they are 0 1 0 1 0 1 2 3 2 3 2 3 and so on.
struct RowPattern {
  size_t period = 1;
  size_t repeats = 1;

  bool operator==(const RowPattern& other) const = default;
};

// `count` columns from `first` on, out of rows that are `stride` elements apart.
struct ColumnRange {
  size_t first = 0;
  size_t count = 0;
  size_t stride = 0;

  bool operator==(const ColumnRange& other) const = default;
};

// An Addressing is large, so instructions share it. Unlike a plain Shared, this compares by value.
struct SharedAddressing : Shared<const Addressing> {
  bool operator==(const SharedAddressing& other) const {
    return *this && other ? **this == *other : !*this && !other;
  }
};

// Fields that the opcode does not read keep their defaults, so equal instructions compare equal.
struct Instruction {
  Opcode opcode;
  DType dtype;
  // The number of elements in the whole result.
  size_t size;
  // The most equal parts that the result can be computed in, each from the same part of the
  // operands. Zero makes it invariant: it is not divided, and every block sees all of it.
  size_t rows;
  InstructionId operands[4] = {kNoInstruction, kNoInstruction, kNoInstruction, kNoInstruction};

  int32_t input = -1;
  int32_t output = -1;
  Element constant = 0;
  RowPattern pattern = {};
  MapFunction function = {};
  MapKernel kernel = nullptr;
  AxisSplit split = {};
  ColumnRange columns = {};
  Coding coding = Coding::kNone;
  double least_norm = 0;
  SharedAddressing addressing = {};
  Bounds bounds = Bounds::kError;
  Reduce reduce = Reduce::kSum;
  Start start = Start::kFill;
  Element fill = 0;
  bool is_exact = false;  // An integer sum fails if it does not fit, instead of wrapping.

  bool operator==(const Instruction& other) const = default;

  bool IsInvariant() const { return rows == 0; }
  // Whether every block would get the same result, so that it runs once, before the first block.
  bool IsHoisted() const {
    return IsInvariant() || opcode == Opcode::kTile || opcode == Opcode::kPattern;
  }
  // A sink accumulates over all blocks, so no instruction of the same region can read its result.
  bool IsSink() const {
    return opcode == Opcode::kTotal || opcode == Opcode::kScatter || opcode == Opcode::kFinish;
  }
  bool IsStoreOrSink() const { return opcode == Opcode::kStore || IsSink(); }
};

}  // namespace strew
