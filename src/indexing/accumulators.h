// The running totals of narrow scatters, for eager ops and regions alike.
//
// A table has one record for each row of the target, and spare ones at the end that take skipped
// picks. A record can serve several scatters that have the same row numbers, each with columns of
// its own. Float32 sums are kept in float64, so they stay accurate however many picks a row gets.
//
// To share the work among threads, the picks are cut into contiguous parts. Each part has a table
// of its own, and the tables are merged in order. That order affects the rounding of a float sum,
// so its parts follow from the shapes alone, and one thread uses the same parts as many.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/array.h"
#include "core/function_ref.h"
#include "indexing/scatter_job.h"
#include "kernels/map.h"

namespace strew {

inline constexpr size_t kWidestAccumulatedRow = 4;
inline constexpr size_t kWidestRecord = 16;

// The element-wise op that joins two partial results of a sum, a mean, a minimum or a maximum.
inline Binary BinaryOf(Reduce reduce) {
  return IsSum(reduce) ? Binary::kAdd : reduce == Reduce::kMin ? Binary::kMin : Binary::kMax;
}

// Whether a scatter of this kind can use Accumulators. `dtype` is that of its updates and target.
bool CanAccumulate(const Addressing& addressing, Reduce reduce, DType dtype);

// Whether a table of 64-bit totals for these rows stays in the second-level cache.
inline bool HasSmallTable(const Addressing& addressing) {
  return uint64_t{addressing.rows} * addressing.width * sizeof(double) <= uint64_t{512} << 10;
}

// The dtype of the records. An integer sum that `is_exact` must not wrap.
DType RecordType(Reduce reduce, DType dtype, bool is_exact);

// Whether the scatter needs a column of ones beside its updates. A sum of those counts the picks.
// Under any reducer, the column leaves its identity once its row is addressed.
bool NeedsOnes(Reduce reduce, DType dtype, Start start, Element fill);

// The number of parts for so many picks. `rows` is the number of records in a table.
size_t CountParts(uint64_t picks, size_t rows);

class [[clang::trivial_abi]] Accumulators {
 public:
  // One scatter's share of the records, and where its result goes.
  struct Output {
    uint8_t* target;  // Unless `start` is kFill, it holds the values that the scatter starts with.
    DType dtype;
    size_t column;
    size_t width;
    size_t ones_column;  // Used only if NeedsOnes.
    Reduce reduce;
    Start start;
    Element fill;
  };

  // `reduce` is kSum, kMin or kMax. A record has `stride` elements of `dtype`.
  Accumulators(size_t rows, size_t stride, DType dtype, Reduce reduce);

  void AddOutput(const Output& output);
  size_t rows() const { return rows_; }
  // That of all the outputs but counts, which come last and always fit.
  DType output_type() const { return outputs_[0].dtype; }
  bool DependsOnOrder() const { return reduce_ == Reduce::kSum && IsFloat(dtype_); }

  // Only this allocates or fails, apart from the constructor and AddOutput.
  void Allocate(size_t tables);
  uint8_t* table(size_t index) const { return tables_.data() + index * table_bytes_; }
  // Readies a table for its picks. Table 0 gets the values of the outputs that start with theirs.
  void Clear(size_t index) const;
  // Reduces the records [begin, end) of a table into table 0.
  void Merge(size_t index, size_t begin, size_t end) const;
  // Merges all tables and writes the outputs. Returns false if an integer does not fit its output.
  bool Finish() const;

 private:
  void LoadStart(const Output& output, size_t first, size_t count) const;
  bool Write(const Output& output, size_t first, size_t count) const;

  size_t rows_;
  size_t stride_;
  DType dtype_;
  Reduce reduce_;
  Element identity_;
  size_t table_bytes_ = 0;
  size_t table_count_ = 0;
  Buffer tables_;
  Array<Output> outputs_;
};

// Allocates and clears the tables, and calls `run(part, table, thread)` once for each part, on up
// to `threads` threads. That call must put the picks of the part into the table with that index.
// All that is left to do is Finish.
using PartRunner = FunctionRef<void(size_t part, size_t table, size_t thread)>;
void RunParts(std::span<Accumulators> all, size_t parts, size_t threads, PartRunner run);

}  // namespace strew
