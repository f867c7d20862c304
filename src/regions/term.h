// The few actions that a region is made of. Each runs on a block of rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/indexing.h"
#include "core/shared.h"
#include "indexing/scatter_job.h"
#include "kernels/map.h"

namespace strew {

using TermId = int32_t;
inline constexpr TermId kNoTerm = -1;

enum class Action : uint8_t {
  kInput,       // The tensor `input`.
  kConstant,    // One `value`.
  kTile,        // A whole term, once for each of `rows`.
  kPattern,     // Row numbers that count through `split.inner` rows, `split.length` times each.
  kMap,         // `kernel`, on up to three terms.
  kCast,        // To `dtype`.
  kRepeat,      // [outer, inner] to [outer, length, inner].
  kColumns,     // Of rows `split.length` long, `split.inner` columns from `value` on.
  kJoin,        // The rows of two terms, side by side.
  kResolve,     // Indices to row numbers, through `addressing`.
  kPick,        // The rows of a whole table that the second term numbers.
  kPickInRows,  // The same picks, which are whole, from each row.
  kDecode,      // As kPick, of codes in the Coding `value`; then their scales, and perhaps biases.
  kReduce,      // Along the middle axis of `split`.
  kArgmax,      // Likewise, of bools of which one is true; or along short runs of float32.
  kNormalize,   // Rows `split.length` long. `value` has the bits of the least length.
  kDot,         // Of rows `split.length` long: a table and row numbers, and the same again.
  kStore,       // Into `output`, or with none into a buffer for a scatter.
  kTotal,       // A reduction over all the rows, `split.inner` wide, into `output`.
  kScatter,     // Row numbers, updates and perhaps the old table, into `output`; `value` fills.
};

// Two are equal if they address alike.
struct SharedAddressing : Shared<const Addressing> {
  bool operator==(const SharedAddressing& other) const {
    return *this && other ? **this == *other : !*this && !other;
  }
};

struct Term {
  Action action;
  DType dtype;
  size_t size;  // How many elements it would have, if it were ever made in full.
  // The most equal parts that it can be computed in, each from the same part of its sources. With 0
  // it is whole: the same for every block.
  size_t rows;
  TermId sources[4] = {kNoTerm, kNoTerm, kNoTerm, kNoTerm};
  AxisSplit split = {};
  Element value = 0;
  MapKernel kernel = nullptr;
  int32_t input = -1;
  int32_t output = -1;
  Reduce reduce = Reduce::kSum;
  Bounds bounds = Bounds::kError;
  Start start = Start::kFill;
  SharedAddressing addressing = {};

  bool operator==(const Term& other) const = default;

  // Whether it is computed once, before the first block.
  bool IsFixed() const {
    return rows == 0 || action == Action::kTile || action == Action::kPattern;
  }
  // Whether it is complete only after the last block.
  bool IsSink() const { return action >= Action::kTotal; }
};

}  // namespace strew
