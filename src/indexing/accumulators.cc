#include "indexing/accumulators.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/threads.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/map.h"
#include "kernels/masks.h"
#include "kernels/repeat.h"

namespace strew {
namespace {

// These decide where a float sum is cut into parts, so changing them changes the last bits of
// results. That is why they are not in tuning.h.
constexpr size_t kMostParts = 8;
constexpr size_t kLeastPicksPerPart = size_t{32} << 10;
// Every part has a table to clear and to merge, also on one thread. A second part is worth more of
// that than the later ones, which only a machine with more cores gains from.
constexpr size_t kLeastPicksPerRecordOfTwoParts = 3;
constexpr size_t kLeastPicksPerRecordOfMoreParts = 12;

// Outputs are read and written this many elements at a time, through buffers on the stack.
constexpr size_t kChunk = 1024;
constexpr size_t kChunkBytes = kChunk * sizeof(double) + kReadSlack;

// One value, in the form that element-wise kernels take a scalar in.
class Scalar {
 public:
  Scalar(Element value, DType dtype) {
    FillElements(bytes_, value, SizeOf(dtype), kRepeatBytes / SizeOf(dtype));
  }
  MapSource source() const { return {bytes_, 0}; }

 private:
  alignas(16) uint8_t bytes_[kRepeatBytes];
};

void Apply(MapKernel kernel, void* out, const uint8_t* a, MapSource b, size_t count) {
  const MapSource sources[] = {{a, 1}, b};
  kernel(out, sources, count);
}

bool KeepsOtherRows(Reduce reduce, DType dtype, Start start, Element fill) {
  return start == Start::kOverwrite || (start == Start::kFill && fill != IdentityOf(reduce, dtype));
}

}  // namespace

bool CanAccumulate(const Addressing& addressing, Reduce reduce, DType dtype) {
  return addressing.IsOneTable() && addressing.width <= kWidestAccumulatedRow &&
         reduce != Reduce::kReplace && reduce != Reduce::kProd && SizeOf(dtype) >= 4 &&
         (reduce != Reduce::kMean || IsFloat(dtype));
}

DType RecordType(Reduce reduce, DType dtype, bool is_exact) {
  if (IsSum(reduce) && IsFloat(dtype)) return DType::kFloat64;
  return !is_exact || !IsSum(reduce) ? dtype
         : IsSignedInteger(dtype)    ? DType::kInt64
                                     : DType::kUint64;
}

bool NeedsOnes(Reduce reduce, DType dtype, Start start, Element fill) {
  return reduce == Reduce::kMean || KeepsOtherRows(reduce, dtype, start, fill);
}

size_t CountParts(uint64_t picks, size_t rows) {
  size_t parts = 1;
  for (; parts < kMostParts; parts *= 2) {
    const uint64_t per_record =
        parts == 1 ? kLeastPicksPerRecordOfTwoParts : kLeastPicksPerRecordOfMoreParts;
    if (picks / (uint64_t{2} * parts) < std::max<uint64_t>(kLeastPicksPerPart, per_record * rows))
      break;
  }
  return parts;
}

Accumulators::Accumulators(size_t rows, size_t stride, DType dtype, Reduce reduce)
    : rows_(rows),
      stride_(stride),
      dtype_(dtype),
      reduce_(reduce),
      identity_(IdentityOf(reduce, dtype)) {}

void Accumulators::AddOutput(const Output& output) { outputs_.push_back(output); }

void Accumulators::Allocate(size_t tables) {
  // Two threads never write to one pair of cache lines, which processors fetch together.
  const uint64_t bytes =
      ((uint64_t{rows_} + kSpareRows) * stride_ * SizeOf(dtype_) + 255) / 128 * 128;
  tables_ = Buffer::Allocate(bytes * tables);
  table_bytes_ = static_cast<size_t>(bytes);
  table_count_ = tables;
}

void Accumulators::Clear(size_t index) const {
  const auto starts_with_self = [](const Output& output) { return output.start == Start::kSelf; };
  // Merging in a 0 would turn a -0 that no pick addresses into 0. Adding -0 changes nothing.
  const bool keeps_signs =
      index > 0 && DependsOnOrder() && std::ranges::any_of(outputs_, starts_with_self);
  const bool is_all_loaded =
      index == 0 && starts_with_self(outputs_[0]) && outputs_[0].width == stride_;
  const size_t first = is_all_loaded ? rows_ * stride_ : 0;
  FillElements(table(index) + first * SizeOf(dtype_),
               keeps_signs ? ElementOf(-0.0, dtype_) : identity_, SizeOf(dtype_),
               (rows_ + kSpareRows) * stride_ - first);
  for (const Output& output : outputs_) {
    if (index > 0 || !starts_with_self(output)) continue;
    const size_t step = kChunk / output.width;
    for (size_t row = 0; row < rows_; row += step)
      LoadStart(output, row, std::min(step, rows_ - row));
  }
}

void Accumulators::LoadStart(const Output& output, size_t first, size_t count) const {
  const size_t size = SizeOf(dtype_);
  uint8_t* const records = table(0) + (first * stride_ + output.column) * size;
  alignas(16) uint8_t buffer[kChunkBytes];
  uint8_t* const values = output.width == stride_ ? records : buffer;
  CastElements(output.target + first * output.width * SizeOf(output.dtype), output.dtype, values,
               dtype_, count * output.width);
  if (values == records) return;
  const size_t row_bytes = output.width * size;
  CopyPlane(records, values, {1, 0, 0}, {count, row_bytes, stride_ * size}, row_bytes);
}

void Accumulators::Merge(size_t index, size_t begin, size_t end) const {
  const size_t offset = begin * stride_ * SizeOf(dtype_);
  Apply(BinaryKernel(BinaryOf(reduce_), dtype_), table(0) + offset, table(0) + offset,
        {table(index) + offset, 1}, (end - begin) * stride_);
}

// Writes `count` rows of an output from table 0. Each step is a vector loop over all of them.
bool Accumulators::Write(const Output& output, size_t first, size_t count) const {
  const size_t size = SizeOf(dtype_);
  const size_t elements = count * output.width;
  const auto columns = [&](size_t column, size_t width, uint8_t* buffer) -> const uint8_t* {
    const uint8_t* const records = table(0) + (first * stride_ + column) * size;
    if (width == stride_) return records;
    CopyPlane(buffer, records, {1, 0, 0}, {count, stride_ * size, width * size}, width * size);
    return buffer;
  };
  alignas(16) uint8_t buffers[3][kChunkBytes];
  alignas(16) uint8_t is_addressed[kChunk + kReadSlack];
  const uint8_t* totals = columns(output.column, output.width, buffers[0]);
  const bool selects = KeepsOtherRows(output.reduce, output.dtype, output.start, output.fill);

  if (selects || output.reduce == Reduce::kMean) {
    const uint8_t* ones = columns(output.ones_column, 1, buffers[1]);
    if (output.width > 1) {
      RepeatItems(buffers[2], ones, count, output.width, size);
      ones = buffers[2];
    }
    if (selects) {
      Apply(ComparisonKernel(Binary::kNotEqual, dtype_, dtype_), is_addressed, ones,
            Scalar(identity_, dtype_).source(), elements);
    }
    if (output.reduce == Reduce::kMean) {
      // A row's own value counts as a term. Without that, an empty row is divided by 1.
      const Binary op = output.start == Start::kSelf ? Binary::kAdd : Binary::kMax;
      Apply(BinaryKernel(op, dtype_), buffers[1], ones,
            Scalar(ElementOf(1, dtype_), dtype_).source(), elements);
      Apply(BinaryKernel(Binary::kDiv, dtype_), buffers[0], totals, {buffers[1], 1}, elements);
      totals = buffers[0];
    }
  }

  uint8_t* const target = output.target + first * output.width * SizeOf(output.dtype);
  uint8_t* const results = selects ? buffers[1] : target;
  CastElements(totals, dtype_, results, output.dtype, elements);
  bool fits = true;
  if (!IsFloat(dtype_) && output.dtype != dtype_) {
    CastElements(results, output.dtype, buffers[2], dtype_, elements);
    fits = std::memcmp(buffers[2], totals, elements * size) == 0;
  }
  if (selects) {
    const Scalar fill(output.fill, output.dtype);
    const MapSource others = output.start == Start::kFill ? fill.source() : MapSource{target, 1};
    const MapSource sources[] = {{is_addressed, 1}, {results, 1}, others};
    SelectKernel(SizeOf(output.dtype))(target, sources, elements);
  }
  return fits;
}

bool Accumulators::Finish() const {
  size_t widest = 1;
  for (const Output& output : outputs_) widest = std::max(widest, output.width);
  const size_t step = kChunk / widest & ~size_t{63};
  std::atomic<bool> fits = true;
  const auto finish = [&](size_t chunk, size_t end) {
    for (; chunk < end; ++chunk) {
      const size_t first = chunk * step;
      const size_t count = std::min(step, rows_ - first);
      for (size_t index = 1; index < table_count_; ++index) Merge(index, first, first + count);
      for (const Output& output : outputs_) {
        if (!Write(output, first, count)) fits = false;
      }
    }
  };
  ParallelFor((rows_ + step - 1) / step, uint64_t{table_count_} * step * stride_ * SizeOf(dtype_),
              finish);
  return fits;
}

void RunParts(std::span<Accumulators> all, size_t parts, size_t threads, PartRunner run) {
  threads = std::min(threads, parts);
  // One thread merges each part before it starts the next, so two tables are enough for it.
  const size_t tables = threads > 1 ? parts : std::min<size_t>(parts, 2);
  for (Accumulators& accumulators : all) accumulators.Allocate(tables);
  std::atomic<size_t> next_part = 0;
  const auto work = [&](size_t thread, size_t /*end*/) {
    for (size_t part = next_part++; part < parts; part = next_part++) {
      const size_t table = std::min(part, tables - 1);
      for (const Accumulators& accumulators : all) {
        if (part > table) accumulators.Merge(table, 0, accumulators.rows());
        accumulators.Clear(table);
      }
      run(part, table, thread);
    }
  };
  ParallelFor(threads, tuning::kLeastBytesToSplit, work, 1);
}

}  // namespace strew
