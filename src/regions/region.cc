// A run goes in waves: threads compute some blocks, while each sink takes those of the wave before,
// in order. So a sink adds the same terms in the same order, however many threads there are.
#include "regions/region.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "core/error.h"
#include "core/threads.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "indexing/scatter_stream.h"
#include "kernels/cast.h"
#include "regions/block.h"

namespace strew {
namespace {

using enum Action;

// What a term has for the length of a run.
struct Held {
  uint8_t* start = nullptr;  // Of its first block, unless its home is private.
  size_t stride = 0;         // From one block to the next.
  Tensor wave;
  Tensor last_wave;  // What a sink reads meanwhile. A lone thread needs only one buffer.
  Tensor totals;
  std::unique_ptr<ScatterStream> stream;
};

class Run {
 public:
  Run(const Region& region, std::span<const Tensor* const> inputs, std::span<Tensor> outputs);

  void ComputeAll();

 private:
  void Hold(TermId id);
  void StartScatter(const Term& term, Held& held) const;
  uint8_t** AddressesOf(size_t lane) const {
    return addresses_.data<uint8_t*>() + lane * (held_.size() + kReadSlack);
  }
  bool ComputeBlock(uint8_t** at, size_t block, size_t first_of_wave) const;
  void RunWave(size_t first);
  void Sink(TermId id, size_t first) const;
  void Finish(TermId id);

  const Region& region_;
  std::span<const Tensor* const> inputs_;
  std::span<Tensor> outputs_;
  size_t blocks_;
  size_t lanes_ = 1;
  size_t wave_blocks_;
  Buffer scratch_;
  Buffer addresses_;
  Array<Held> held_;
  Array<TermId> moving_;
  Array<TermId> sinks_;
};

[[noreturn]] void FailAtIndex() { Fail(Code::kIndex, "an index is out of bounds"); }

Run::Run(const Region& region, std::span<const Tensor* const> inputs, std::span<Tensor> outputs)
    : region_(region),
      inputs_(inputs),
      outputs_(outputs),
      blocks_((region.rows - 1) / region.block_rows + 1),
      wave_blocks_(blocks_),
      held_(region.terms.size()) {
  if (IsWorthSplitting(uint64_t{blocks_} * region.block_bytes))
    lanes_ = std::min<size_t>(ThreadCount(), blocks_);
  const auto count = static_cast<TermId>(held_.size());
  for (TermId id = 0; id < count; ++id) {
    if (region.terms[id].term.IsSink()) sinks_.push_back(id);
  }
  if (!sinks_.empty()) {
    const size_t shared = lanes_ * (tuning::kWaveBytesPerThread / region.block_bytes + 1);
    wave_blocks_ = std::min(blocks_, lanes_ > 1 ? shared : tuning::kBlocksPerLoneWave);
  }
  scratch_ = Buffer::Allocate(region.shared_bytes + uint64_t{lanes_} * region.private_bytes);
  addresses_ = Buffer::Of<uint8_t*>(uint64_t{lanes_} * (held_.size() + kReadSlack));
  for (TermId id = 0; id < count; ++id) Hold(id);

  for (TermId id = 0; id < count; ++id) {
    const Placed& placed = region.terms[id];
    const bool is_private = placed.home == Home::kPrivate;
    if (placed.stored_by != kNoTerm || (!is_private && held_[id].stride > 0)) moving_.push_back(id);
    for (size_t lane = 0; lane < lanes_; ++lane) {
      AddressesOf(lane)[id] = is_private ? scratch_.data() + region.shared_bytes +
                                               lane * region.private_bytes + placed.offset
                                         : held_[id].start;
    }
  }
}

void Run::Hold(TermId id) {
  const Placed& placed = region_.terms[id];
  const Term& term = placed.term;
  Held& held = held_[id];
  if (placed.home == Home::kShared) held.start = scratch_.data() + placed.offset;
  if (term.action != kInput && term.action < kStore) return;
  if (term.rows > 0) held.stride = region_.block_rows * placed.row_size * SizeOf(term.dtype);
  if (term.action == kInput) {
    held.start = inputs_[term.input]->data();
    return;
  }
  if (term.output >= 0) {
    Tensor& output = outputs_[term.output];
    if (placed.donor >= 0 && !inputs_[placed.donor]->storage.IsShared()) {
      output.storage = inputs_[placed.donor]->storage;
      output.storage.cache().reset();
    }
    held.start = output.Writable().data();
  }
  if (term.action == kScatter) return StartScatter(term, held);
  if (placed.home != Home::kWave) return;

  const DType dtype = region_.terms[term.sources[0]].term.dtype;
  const auto width = static_cast<int64_t>(
      term.action == kTotal ? term.split.inner : region_.block_rows * placed.row_size);
  held.wave = Tensor::Allocate(dtype, {static_cast<int64_t>(wave_blocks_), width});
  held.last_wave = lanes_ > 1 ? Tensor::Allocate(dtype, held.wave.shape) : held.wave;
  held.stride = held.wave.bytes() / wave_blocks_;
  if (term.action != kTotal) return;
  // The first row has the totals, and the second a block's share in their dtype.
  const DType wide = IsSum(term.reduce) && IsFloat(dtype) ? DType::kFloat64 : dtype;
  held.totals = Filled(wide, {2, width}, IdentityOf(term.reduce, wide));
}

void Run::StartScatter(const Term& term, Held& held) const {
  const Tensor& target = outputs_[term.output];
  if (term.start != Start::kFill) {
    const Tensor& table = *inputs_[region_.terms[term.sources[2]].term.input];
    if (table.data() != target.data()) CastInto(table, target);
  }
  // A lone number goes as itself, from which the scatter can tell a count.
  const auto source_of = [&](const Term& of) -> const Term& {
    return region_.terms[of.sources[0]].term;
  };
  const Term& updates = source_of(region_.terms[term.sources[1]].term);
  const int32_t lone = updates.action == kTile ? source_of(updates).input : -1;
  const bool is_lone = lone >= 0 && inputs_[lone]->rank() == 0;
  const Tensor& source = is_lone ? *inputs_[lone] : held_[term.sources[1]].last_wave;
  held.stream = std::make_unique<ScatterStream>(ScatterJob{.source = source,
                                                           .addressing = *term.addressing,
                                                           .reduce = term.reduce,
                                                           .start = term.start,
                                                           .fill = term.value},
                                                target);
}

bool Run::ComputeBlock(uint8_t** at, size_t block, size_t first_of_wave) const {
  for (const TermId id : moving_) {
    const Placed& placed = region_.terms[id];
    const Held& held = held_[placed.stored_by != kNoTerm ? placed.stored_by : id];
    at[id] =
        held.start + (placed.home == Home::kWave ? block - first_of_wave : block) * held.stride;
  }
  const size_t first = block * region_.block_rows;
  const size_t rows = std::min(region_.block_rows, region_.rows - first);
  for (const TermId id : region_.each) {
    const Held& held = held_[id];
    const bool is_input = region_.terms[id].term.action == kInput;
    const uint8_t* source = is_input ? held.start + block * held.stride : nullptr;
    if (!ComputeTerm(region_, id, at, source, first, rows)) return false;
  }
  return true;
}

// The sinks go first, as they cannot be shared out; a lone thread then has their buffers free.
void Run::RunWave(size_t first) {
  for (const TermId id : moving_) {
    Held& held = held_[id];
    if (!held.wave.storage) continue;
    std::swap(held.wave.storage, held.last_wave.storage);
    held.start = held.wave.data();
  }
  const size_t last = std::min(blocks_, first + wave_blocks_);
  const size_t at_once = (wave_blocks_ - 1) / (lanes_ * tuning::kTasksPerThread) + 1;
  const size_t sinks = first > 0 ? sinks_.size() : 0;
  std::atomic<size_t> next = 0;
  std::atomic<bool> is_sound = true;
  const auto work = [&](size_t lane, size_t /*end*/) {
    size_t task = next++;
    for (; task < sinks; task = next++) Sink(sinks_[task], first - wave_blocks_);
    for (size_t block = 0; (block = first + (task - sinks) * at_once) < last; task = next++) {
      for (const size_t end = std::min(last, block + at_once); block < end; ++block) {
        if (!ComputeBlock(AddressesOf(lane), block, first)) is_sound = false;
      }
    }
  };
  ParallelFor(lanes_, tuning::kLeastBytesToSplit, work, 1);
  if (!is_sound) FailAtIndex();
}

void Run::Sink(TermId id, size_t first) const {
  const Placed& placed = region_.terms[id];
  const Term& term = placed.term;
  const Held& held = held_[id];
  const size_t last = std::min(blocks_, first + wave_blocks_);
  if (term.action == kScatter) {
    const size_t end = std::min(region_.rows, last * region_.block_rows);
    Rows rows;
    rows.data = held_[term.sources[0]].last_wave.data<uint32_t>();
    rows.count = (end - first * region_.block_rows) * placed.row_parts;
    rows.has_skips = term.bounds == Bounds::kSkip;
    return held.stream->Add(rows);
  }
  const Tensor& totals = held.totals;
  const Binary op = IsSum(term.reduce)            ? Binary::kAdd
                    : term.reduce == Reduce::kMin ? Binary::kMin
                                                  : Binary::kMax;
  const MapKernel kernel = BinaryKernel(op, totals.dtype);
  uint8_t* const share = totals.data() + totals.bytes() / 2;
  const MapSource sources[] = {{totals.data(), 1}, {share, 1}};
  for (size_t block = 0; block < last - first; ++block) {
    CastElements(held.last_wave.data() + block * held.stride, held.wave.dtype, share, totals.dtype,
                 term.size);
    kernel(totals.data(), sources, term.size);
  }
}

void Run::Finish(TermId id) {
  const Term& term = region_.terms[id].term;
  if (term.action == kScatter) return held_[id].stream->Finish();
  const Tensor& output = outputs_[term.output];
  const Tensor totals = held_[id].totals.As(output.shape);
  if (term.reduce == Reduce::kMean) {
    const Element count = ElementOf(static_cast<double>(term.rows), totals.dtype);
    Combine(Binary::kDiv, totals, Filled(totals.dtype, {}, count), totals);
  }
  CastInto(totals, output);
}

void Run::ComputeAll() {
  for (const TermId id : region_.once) {
    if (!ComputeTerm(region_, id, AddressesOf(0), nullptr, 0, region_.block_rows)) FailAtIndex();
  }
  const size_t end = blocks_ + (sinks_.empty() ? 0 : wave_blocks_);
  for (size_t first = 0; first < end; first += wave_blocks_) RunWave(first);
  for (const TermId id : sinks_) Finish(id);
}

}  // namespace

void RunRegion(const Region& region, std::span<const Tensor* const> inputs,
               std::span<Tensor> outputs) {
  Run(region, inputs, outputs).ComputeAll();
}

}  // namespace strew
