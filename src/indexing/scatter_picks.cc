#include "indexing/scatter_picks.h"

#include <algorithm>

#include "core/threads.h"
#include "dense/exact_totals.h"
#include "kernels/copy.h"
#include "kernels/fetch.h"
#include "kernels/groups.h"
#include "kernels/totals.h"

namespace strew {
namespace {

// Drops the first `count` picks.
void Advance(RowScatter& picks, size_t count, size_t weight_size) {
  picks.count -= count;
  picks.to += count;
  if (picks.from != nullptr) {
    picks.from += count;
  } else {
    picks.source += count * picks.source_row_bytes;
  }
  if (picks.weights != nullptr) picks.weights += count * weight_size;
}

// Calls `run` on planes [begin, end), which are numbered through all the batches. Each batch has
// its own row numbers, so one call never spans two batches.
void RunPlanes(const RowScatter& whole, size_t begin, size_t end,
               FunctionRef<void(const RowScatter&, size_t)> run) {
  while (begin < end) {
    RowScatter part = whole;
    part.out += begin * whole.plane_bytes;
    part.source += begin * whole.count * whole.source_row_bytes;
    part.to += begin / whole.planes * whole.count;
    part.planes = std::min(end - begin, whole.planes - begin % whole.planes);
    run(part, begin);
    begin += part.planes;
  }
}

}  // namespace

RowScatter KernelArgumentsOf(const ScatterJob& job, const Tensor& target) {
  const Addressing& addressing = job.addressing;
  return {.out = target.data(),
          .source = job.source.data(),
          .to = job.to->data,
          .from = job.from != nullptr ? job.from->data : nullptr,
          .weights = job.weights != nullptr ? job.weights->data() : nullptr,
          .count = job.to->count / addressing.batches,
          .width = addressing.width,
          .row_bytes = job.RowBytes(target.dtype),
          .source_row_bytes = job.source.rank() > 0 ? job.RowBytes(job.source.dtype) : 0,
          .first_row = 0,
          .row_count = static_cast<uint32_t>(addressing.rows),
          .planes = addressing.planes,
          .plane_bytes = addressing.rows * job.RowBytes(target.dtype)};
}

void SplitAmongThreads(const RowScatter& whole, size_t batches,
                       FunctionRef<void(const RowScatter& part, size_t plane)> run) {
  const auto run_rows = [&](size_t begin, size_t end) {
    RowScatter part = whole;
    part.first_row = static_cast<uint32_t>(begin);
    part.row_count = static_cast<uint32_t>(end - begin);
    run(part, 0);
  };
  const uint64_t bytes = uint64_t{whole.count} * whole.row_bytes;
  if (batches * whole.planes == 1 && whole.row_bytes >= tuning::kLeastRowBytesToSplit &&
      IsWorthSplitting(bytes)) {
    ParallelFor(whole.row_count, bytes, run_rows, 1);
  } else {
    ParallelFor(batches * whole.planes, bytes,
                [&](size_t begin, size_t end) { RunPlanes(whole, begin, end, run); });
  }
}

// The settings of one call of Run.
struct PickRunner::Pass {
  size_t first;
  bool fetches_sources = false;
  bool fetches_targets = false;
  size_t picks_at_once = SIZE_MAX;
};

PickRunner::PickRunner(const ScatterJob& job, const Tensor& target, bool sums_in_blocks,
                       bool counts_picks)
    : job_(job),
      target_(target),
      read_as_(job.TermType(target.dtype)),
      kernel_(ScatterKernelFor(job.reduce, read_as_, target.dtype)),
      loads_(job.source.dtype != read_as_ || job.source.rank() == 0) {
  const Addressing& addressing = job.addressing;
  if (loads_) loader_ = {job.source, job.coded, addressing.width, read_as_, addressing.picks};
  if (job.watch != nullptr && job.weights != nullptr) weight_bits_ = MagnitudeBits(*job.weights);
  if (counts_picks || job.reduce == Reduce::kMean) {
    counts_ = Buffer::Of<uint32_t>(addressing.rows);
    FillElements(counts_.data(), 0, sizeof(uint32_t), addressing.rows);
  }
  if (!sums_in_blocks) return;
  sums_.emplace(addressing);
  // Narrow rows that stay in cache are counted by the kernel that adds them. Any others are counted
  // beforehand: now if all the picks are here, or else as each block of them arrives.
  const size_t widest = job.from == nullptr ? kWidestCountedSum : loads_ ? 0 : 1;
  counts_as_it_adds_ = addressing.IsOneTable() && addressing.width <= widest &&
                       target.bytes() <= tuning::kFarTargetBytes;
  counts_each_run_ = !counts_as_it_adds_ && job.to == nullptr;
  if (counts_as_it_adds_ || counts_each_run_) {
    sums_->Reserve();
  } else {
    sums_->FindBlockEnds(job.to->data, job.to->count);
  }
}

void PickRunner::Run(size_t first) {
  const Rows& to = *job_.to;
  if (counts_) TallyRows(to.data, to.count, counts_.data<uint32_t>());
  if (sums_ && counts_each_run_) sums_->FindBlockEnds(to.data, to.count);
  RowScatter whole = KernelArgumentsOf(job_, target_);
  whole.source += first * whole.source_row_bytes;
  const size_t batches = job_.addressing.batches;
  Pass pass{first};
  // Rows of a table that outgrows the cache are prefetched a block at a time. That is left out
  // where threads share the rows, since each thread would fetch the rows of all the others too.
  if (job_.addressing.IsOneTable() &&
      (ThreadCount() == 1 || IsPoolBusy() || whole.row_bytes < tuning::kLeastRowBytesToSplit)) {
    pass.fetches_sources = !loads_ && job_.from != nullptr && !job_.from->has_skips &&
                           whole.source_row_bytes >= 64 && ExceedsCache(job_.source.bytes());
    pass.fetches_targets = !job_.to->has_skips && target_.bytes() > tuning::kFarTargetBytes;
  }
  if (pass.fetches_sources || pass.fetches_targets)
    pass.picks_at_once = RowsToPrefetch(whole.row_bytes);
  if (loads_) pass.picks_at_once = std::min(pass.picks_at_once, loader_.capacity());

  const auto run = [&](RowScatter part, size_t plane) {
    if (pass.picks_at_once == SIZE_MAX && !sums_) return RunKernel(part);
    const size_t end = plane + std::exchange(part.planes, 1);
    for (; plane < end; ++plane) {
      RunPlane(pass, part, plane);
      part.out += part.plane_bytes;
      part.source += part.count * part.source_row_bytes;
    }
  };
  // The loader has a single buffer, so only one thread can use it.
  if (loads_) return RunPlanes(whole, 0, batches * whole.planes, run);
  SplitAmongThreads(whole, batches, run);
}

void PickRunner::Finish() const {
  if (sums_) sums_->Finish(target_.data());
  if (job_.reduce != Reduce::kMean) return;
  const Addressing& addressing = job_.addressing;
  const size_t plane_bytes = addressing.rows * job_.RowBytes(target_.dtype);
  for (size_t plane = 0; plane < addressing.planes; ++plane) {
    DivideRows(target_.data() + plane * plane_bytes, target_.dtype, counts_.data<uint32_t>(),
               job_.start == Start::kSelf ? 1 : 0, addressing.rows, addressing.width);
  }
}

void PickRunner::RunKernel(const RowScatter& picks) const {
  if (job_.watch == nullptr) return kernel_(picks);
  job_.watch->Report(WatchedScatterKernelFor(read_as_)(picks, weight_bits_));
}

void PickRunner::RunPlane(const Pass& pass, const RowScatter& part, size_t plane) {
  std::span<const uint32_t> block_ends;
  if (sums_) block_ends = sums_->block_ends();
  for (size_t done = 0; done < part.count;) {
    RowScatter block = PrepareBlock(pass, part, plane, done);
    const size_t end = done + block.count;
    // The kernel stops after each pick that fills a row's block, for that block to be set aside.
    for (; sums_ && !block_ends.empty() && block_ends[0] < end;
         block_ends = block_ends.subspan(1)) {
      RowScatter piece = block;
      piece.count = block_ends[0] + 1 - done;
      kernel_(piece);
      const uint32_t row = part.to[block_ends[0]];
      if (row - part.first_row < part.row_count) sums_->EndBlock(part.out, plane, row);
      Advance(block, piece.count, SizeOf(read_as_));
      done += piece.count;
    }
    if (sums_ && counts_as_it_adds_) {
      sums_->Add(block);
    } else {
      RunKernel(block);
    }
    done = end;
  }
}

RowScatter PickRunner::PrepareBlock(const Pass& pass, const RowScatter& part, size_t plane,
                                    size_t first) const {
  RowScatter block = part;
  Advance(block, first, SizeOf(read_as_));
  block.count = std::min(block.count, pass.picks_at_once);
  if (pass.fetches_sources)
    PrefetchRows(block.source, block.from, block.count, block.source_row_bytes);
  if (pass.fetches_targets) PrefetchRows(block.out, block.to, block.count, block.row_bytes);
  if (!loads_) return block;
  block.source = block.from != nullptr
                     ? loader_.Load(block.from, block.count)
                     : loader_.LoadRun(plane * part.count + pass.first + first, block.count);
  block.from = nullptr;
  block.source_row_bytes = job_.RowBytes(read_as_);
  return block;
}

}  // namespace strew
