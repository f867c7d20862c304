// Decides how a scatter runs. The shapes and options alone say whether it is kAccumulated. All the
// other paths give the same bits, so the choice among them affects only time and memory.
// Nothing here allocates, writes or reads an index.
#pragma once

#include <cstdint>

#include "indexing/scatter_job.h"

namespace strew {

enum class ScatterPath : uint8_t {
  // These five do the work.
  kAccumulated,      // Narrow rows keep their totals in the tables of accumulators.h.
  kInOrder,          // Each pick updates its row where it lies.
  kInOrderInBlocks,  // Likewise, for a float32 sum whose long rows need float64 totals too.
  kGrouped,          // The picks are sorted by row, and each row's total stays in registers.
  kStreamed,         // In order, a block of picks at a time, without ever holding them all.

  // These turn the job into a simpler one, whose path is then chosen in turn.
  kReplaceBySum,  // A weighted or converting 'replace' is the sum of each row's last pick.
  kByHeads,       // Each part of a row that has its own weight becomes a row.
  kFlattened,     // The tables of all batches and planes become one.
  kCompacted,     // The target shrinks to the rows that are addressed.
  kWidened,       // The target is swapped for one of a wider dtype, and rounded at the end.

  // These say what the caller must do before it asks again.
  kResolveFirst,  // Turn all the indices into row numbers.
  kMeasureRows,   // Find out whether any row gets enough picks to fill a block of terms.
};

// Where a job's row numbers come from.
enum class PickSource : uint8_t {
  kResolved,  // They are all in `job.to`.
  kIndices,   // An index tensor for which PrefersStreaming holds.
  kRegion,    // A region computes them, and the updates, a block at a time.
};

// Whether any row of the target gets as many picks as a block of kernels/totals.h has terms.
enum class RowLengths : uint8_t { kUnknown, kAllShort, kSomeMayBeLong };

// What the caller knows of the picks, beyond what the job says.
struct PickInfo {
  PickSource source = PickSource::kResolved;
  RowLengths row_lengths = RowLengths::kUnknown;
  bool has_grouping_failed = false;  // ScatterGrouped has returned false for them.
};

// Needs only the shape and dtype of `target`. A job with resolved picks has at least one.
ScatterPath ChooseScatterPath(const ScatterJob& job, const Tensor& target, const PickInfo& picks);

// The properties of a job that the choice rests on, and that the paths then have to honour. In
// each, `target` is the dtype of the table that the job writes.

// The dtype that the running totals of the rows are kept in.
DType AccumulatorType(const ScatterJob& job, DType target);

// Whether it is a float32 sum with so many picks that a row might need the blocks of
// kernels/totals.h to stay accurate.
bool SumsInBlocks(const ScatterJob& job, DType target);

// Whether each addressed row has to start from the identity of the reduction, while the other rows
// keep their values or get a different fill.
bool NeedsReset(const ScatterJob& job, DType target);

}  // namespace strew
