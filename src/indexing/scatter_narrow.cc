#include "indexing/scatter_narrow.h"

#include <algorithm>

#include "core/threads.h"
#include "indexing/accumulators.h"
#include "kernels/accumulate.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/edges.h"
#include "kernels/map.h"
#include "kernels/repeat.h"

namespace strew {
namespace {

using tuning::kStagedBlock;

// Roughly the bytes that could be copied in the time that one pick takes.
constexpr size_t kBytesPerPick = 16;

// Some of a job's picks, in the order in which they are reduced.
struct PickRun {
  const uint32_t* to;
  const uint32_t* from;  // Null if the updates are consecutive rows of the source.
  size_t count;
  bool has_skips;
  // The position of the first pick in the job, which locates its weight and its updates.
  size_t first;
  const uint32_t* positions = nullptr;  // Those of all the picks, if they are not consecutive.
};

class NarrowScatter {
 public:
  NarrowScatter(const ScatterJob& job, const Tensor& target);

  void RunInParts(RowStream* stream);
  void RunByRows();
  void Finish() const;

 private:
  PickRun Picks(size_t begin, size_t end) const {
    const uint32_t* const from = job_.from != nullptr ? job_.from->data + begin : nullptr;
    return {job_.to->data + begin, from, end - begin, job_.to->has_skips, begin};
  }
  void Add(uint8_t* table, PickRun picks) const;
  void Load(const PickRun& picks, uint8_t* terms) const;

  const ScatterJob& job_;
  size_t width_;
  DType terms_;
  DType record_type_;
  Reduce reduce_;
  bool has_ones_;
  Accumulators accumulators_;
};

NarrowScatter::NarrowScatter(const ScatterJob& job, const Tensor& target)
    : job_(job),
      width_(job.addressing.width),
      terms_(job.TermType(target.dtype)),
      record_type_(RecordType(job.reduce, terms_, job.watch != nullptr)),
      reduce_(IsSum(job.reduce) ? Reduce::kSum : job.reduce),
      has_ones_(NeedsOnes(job.reduce, target.dtype, job.start, job.fill)),
      accumulators_(job.addressing.rows, width_ + (has_ones_ ? 1 : 0), record_type_, reduce_) {
  accumulators_.AddOutput({.target = target.data(),
                           .dtype = target.dtype,
                           .column = 0,
                           .width = width_,
                           .ones_column = width_,
                           .reduce = job.reduce,
                           .start = job.start,
                           .fill = job.fill});
}

// Gathers, converts and weighs the updates of up to kStagedBlock elements.
void NarrowScatter::Load(const PickRun& picks, uint8_t* terms) const {
  alignas(16) uint8_t buffers[2][kStagedBlock * sizeof(double) + kReadSlack];
  const Tensor& source = job_.source;
  const size_t elements = picks.count * width_;
  const size_t row_bytes = job_.RowBytes(source.dtype);
  const uint8_t* rows = source.data() + picks.first * row_bytes;
  if (picks.from != nullptr) {
    uint8_t* const picked = source.dtype == terms_ ? terms : buffers[0];
    PickRows({.out = picked,
              .source = source.data(),
              .from = picks.from,
              .count = picks.count,
              .row_bytes = row_bytes,
              .has_skips = job_.from->has_skips,
              .plane_bytes = source.bytes()});
    rows = picked;
  }
  if (rows != terms) CastElements(rows, source.dtype, terms, terms_, elements);
  if (job_.weights == nullptr) return;

  const size_t size = SizeOf(terms_);
  const uint8_t* weights = job_.weights->data() + picks.first * size;
  if (picks.positions != nullptr) {
    PickRows({buffers[0], job_.weights->data(), picks.positions, picks.count, size});
    weights = buffers[0];
  }
  if (width_ > 1) {
    RepeatItems(buffers[1], weights, picks.count, width_, size);
    weights = buffers[1];
  }
  const MapSource factors[] = {{terms, 1}, {weights, 1}};
  BinaryKernel(Binary::kMul, terms_)(terms, factors, elements);
}

void NarrowScatter::Add(uint8_t* table, PickRun picks) const {
  alignas(16) uint8_t terms[kStagedBlock * sizeof(double) + kReadSlack];
  const Tensor& source = job_.source;
  const size_t row_bytes = job_.RowBytes(terms_);
  const bool is_scalar = source.rank() == 0;
  const bool reads_in_place = !is_scalar && picks.from == nullptr && source.dtype == terms_;
  const size_t most = reads_in_place ? tuning::kStreamedBlock : kStagedBlock / width_ & ~size_t{3};
  if (is_scalar) {
    Element value = 0;
    CastElements(source.data(), source.dtype, &value, terms_, 1);
    FillElements(terms, value, SizeOf(terms_), std::min(most, picks.count) * width_);
  }
  const AccumulateKernel kernel = AccumulateKernelFor(reduce_, terms_, record_type_);
  for (size_t left = picks.count; left > 0; left -= picks.count) {
    picks.count = std::min(left, most);
    if (!reads_in_place && !is_scalar) Load(picks, terms);
    const Accumulation block{
        .table = table,
        .stride = width_ + (has_ones_ ? 1 : 0),
        .rows = picks.to,
        .updates = reads_in_place ? source.data() + picks.first * row_bytes : terms,
        .count = picks.count,
        .width = width_,
        .adds_ones = has_ones_};
    if (picks.has_skips) {
      AccumulateWithSkips(kernel, block, row_bytes, static_cast<uint32_t>(job_.addressing.rows));
    } else {
      kernel(block);
    }
    picks.to += picks.count;
    picks.first += picks.count;
    if (picks.from != nullptr) picks.from += picks.count;
    if (picks.positions != nullptr) picks.positions += picks.count;
  }
}

void NarrowScatter::RunInParts(RowStream* stream) {
  const uint64_t picks = job_.addressing.picks;
  const size_t threads = IsWorthSplitting(picks * kBytesPerPick) ? ThreadCount() : 1;
  size_t parts = CountParts(picks, job_.addressing.rows);
  if (!accumulators_.DependsOnOrder()) parts = std::min(parts, threads);
  RunParts({&accumulators_, 1}, parts, threads, [&](size_t part, size_t index, size_t /*thread*/) {
    const auto begin = static_cast<size_t>(picks * part / parts);
    const auto end = static_cast<size_t>(picks * (part + 1) / parts);
    uint8_t* const table = accumulators_.table(index);
    if (stream == nullptr) return Add(table, Picks(begin, end));
    stream->Read(begin, end, [&](const Rows& block, size_t first) {
      Add(table, {block.data, nullptr, block.count, block.has_skips, first});
    });
  });
  if (stream != nullptr) stream->Finish();
}

// Each thread looks through all the edges, and takes those that end in its own range of rows.
void NarrowScatter::RunByRows() {
  const size_t rows = job_.addressing.rows;
  const size_t picks = job_.addressing.picks;
  accumulators_.Allocate(1);
  accumulators_.Clear(0);
  uint8_t* const table = accumulators_.table(0);
  const auto take_rows = [&](size_t first_row, size_t end_row) {
    if (end_row - first_row == rows) return Add(table, Picks(0, picks));
    uint32_t kept[3][kStagedBlock + kReadSlack];
    for (size_t first = 0; first < picks; first += kStagedBlock) {
      const size_t count = KeepEdgesIntoRows(job_.from->data, job_.to->data, first,
                                             std::min(picks, first + kStagedBlock), first_row,
                                             end_row, {kept[0], kept[1], kept[2]});
      Add(table, {kept[1], kept[0], count, false, 0, kept[2]});
    }
  };
  // Threads that shared fewer rows would mostly write to the same cache lines.
  const bool splits = rows >= 1024 && IsWorthSplitting(uint64_t{picks} * kBytesPerPick);
  ParallelFor(rows, splits ? tuning::kLeastBytesToSplit : 0, take_rows, 1);
}

void NarrowScatter::Finish() const {
  const bool fits = accumulators_.Finish();
  if (job_.watch != nullptr) job_.watch->Report(fits);
}

// Edges that are sorted by row need no table, and threads can take different groups. Returns false
// if they are not sorted, and sorting them would cost more than it saves.
bool TryGroups(const ScatterJob& job, const Tensor& target) {
  const Rows& to = *job.to;
  const size_t rows = job.addressing.rows;
  const bool is_weighted = job.weights != nullptr;
  const GroupedEdgesKernel kernel =
      GroupedEdgesKernelFor(job.reduce, target.dtype, job.addressing.width, is_weighted);
  if (kernel == nullptr || !to.groups_cheaply || job.source.dtype != target.dtype ||
      job.source.rank() == 0 || job.TermType(target.dtype) != target.dtype) {
    return false;
  }
  // Weights differ from call to call, and fetching them out of order would cost too much.
  const EdgeGroups edges =
      is_weighted ? EdgeGroups{GroupsOf(to, rows), {}} : NarrowGroupsOf(*job.from, to, rows);
  const Groups& groups = edges.groups;
  if (groups.count == 0 || (is_weighted && groups.order)) return false;

  if (job.start == Start::kFill && groups.count < rows) Fill(target, job.fill);
  const GroupedEdges whole{.out = target.data(),
                           .source = job.source.data(),
                           .groups = &groups,
                           .from = edges.sources ? edges.sources.data<uint32_t>() : job.from->data,
                           .weights = is_weighted ? job.weights->data<float>() : nullptr,
                           .reads_self = job.start == Start::kSelf,
                           .divides = job.reduce == Reduce::kMean};
  const uint32_t* const starts = groups.starts.data<uint32_t>();
  const auto group_at = [&](size_t pick) {
    return static_cast<size_t>(std::lower_bound(starts, starts + groups.count, pick) - starts);
  };
  ParallelFor(starts[groups.count], kBytesPerPick,
              [&](size_t begin, size_t end) { kernel(whole, group_at(begin), group_at(end)); });
  return true;
}

}  // namespace

void ScatterNarrow(const ScatterJob& job, const Tensor& target, RowStream* stream) {
  if (job.from != nullptr && TryGroups(job, target)) return;
  NarrowScatter scatter(job, target);
  // A float sum over edges is never cut into parts. Each row then takes its edges in their given
  // order, whether or not they are grouped, and so the index cache does not change its bits.
  if (job.from != nullptr && IsSum(job.reduce) && IsFloat(target.dtype)) {
    scatter.RunByRows();
  } else {
    scatter.RunInParts(stream);
  }
  scatter.Finish();
}

}  // namespace strew
