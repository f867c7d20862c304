// Runs a region on any number of threads, with the same result.
//
// Blocks are independent, so threads may compute them in any order. Sinks are not: rounding depends
// on the order in which they accumulate. So a run goes in waves, each a fixed range of blocks.
// While the threads compute one wave into buffers, each sink consumes the previous wave, on one
// thread and in the order of its rows.
//
// Narrow scatters need no waves. They accumulate within the body, and a region that has them is cut
// into contiguous parts, each with its own tables; see indexing/accumulators.h. If such a region
// does need waves for another sink, its tables are all of integers, and each thread has its own.
#include "regions/region.h"

#include <algorithm>
#include <atomic>

#include "core/error.h"
#include "core/threads.h"
#include "dense/exact_totals.h"
#include "dense/map.h"
#include "indexing/accumulators.h"
#include "indexing/scatter_stream.h"
#include "regions/accumulate.h"
#include "regions/block.h"
#include "regions/running_total.h"

namespace strew {
namespace {

using enum Opcode;

// The memory that one instruction uses during one run.
struct InstructionState {
  uint8_t* start = nullptr;    // The first block of its result, unless that is in private scratch.
  size_t stride = 0;           // Bytes from one block to the next.
  Tensor wave;                 // The buffer that the current wave is written to.
  Tensor last_wave;            // The buffer that sinks read. With one thread, it is `wave` too.
  Shared<RunningTotal> total;  // For a kTotal.
  Shared<ScatterStream> stream;  // For a kScatter.
};

class RegionRun {
 public:
  RegionRun(const Region& region, std::span<const Tensor* const> inputs, std::span<Tensor> outputs);

  void RunAll();

 private:
  void Prepare(InstructionId id);
  void StartScatter(const Instruction& scatter, InstructionState& state) const;
  void AddOutput(const Instruction& finish);
  void UseTable(size_t thread, size_t table) const;
  size_t CountRegionParts() const;
  // A thread's table of addresses, with one for each instruction's current block.
  uint8_t** AddressesOf(size_t thread) const {
    return addresses_.data<uint8_t*>() + thread * (states_.size() + kReadSlack);
  }
  uint8_t* ScratchOf(size_t thread, InstructionId id) const {
    return scratch_.data() + region_.shared_bytes + thread * region_.private_bytes +
           region_[id].offset;
  }
  void MakeRoomForEarlyResults();
  void MoveTo(uint8_t** at, size_t block, size_t wave_start) const;
  bool RunBlock(uint8_t** at, size_t block, size_t wave_start) const;
  generator::Outcome RunSpan(uint8_t** at, size_t block, size_t count) const;
  bool RunBlocks(size_t thread, size_t block, size_t end, size_t wave_start) const;
  void RunInParts();
  void RunInWaves();
  void RunWave(size_t wave_start);
  void ConsumeWave(InstructionId id, size_t wave_start) const;
  void FinishSink(InstructionId id);

  const Region& region_;
  std::span<const Tensor* const> inputs_;
  std::span<Tensor> outputs_;
  size_t blocks_;
  size_t threads_ = 1;
  size_t wave_blocks_;
  Buffer scratch_;
  Array<Buffer> early_scratch_;
  Buffer addresses_;
  Array<InstructionState> states_;
  Array<InstructionId> moving_;  // The instructions whose address changes from block to block.
  Array<InstructionId> sinks_;   // Each kTotal and kScatter.
  Array<InstructionId> accumulates_;
  Array<Accumulators> accumulators_;  // One for each of `accumulates_`.
  bool runs_in_parts_ = false;
};

[[noreturn]] void FailInBlock() {
  Fail(Code::kIndex, "an index is out of bounds, or an integer sum does not fit");
}

RegionRun::RegionRun(const Region& region, std::span<const Tensor* const> inputs,
                     std::span<Tensor> outputs)
    : region_(region),
      inputs_(inputs),
      outputs_(outputs),
      blocks_((region.rows - 1) / region.block_rows + 1),
      wave_blocks_(blocks_),
      states_(region.instructions.size()) {
  if (IsWorthSplitting(uint64_t{blocks_} * region.block_bytes))
    threads_ = std::min<size_t>(ThreadCount(), blocks_);
  const auto count = static_cast<InstructionId>(states_.size());
  for (InstructionId id = 0; id < count; ++id) {
    const Instruction& x = region[id];
    if (x.IsSink() && x.opcode != kFinish) sinks_.push_back(id);
    if (x.opcode != kAccumulate) continue;
    accumulates_.push_back(id);
    accumulators_.push_back({x.addressing->rows, x.columns.stride, x.dtype, x.reduce});
  }
  runs_in_parts_ = !accumulates_.empty() && std::ranges::none_of(region.instructions, NeedsWaves);
  if (!sinks_.empty() && !runs_in_parts_) {
    const size_t shared = threads_ * (tuning::kWaveBytesPerThread / region.block_bytes + 1);
    wave_blocks_ = std::min(blocks_, threads_ > 1 ? shared : tuning::kBlocksPerLoneWave);
  }
  scratch_ = Buffer::Allocate(region.shared_bytes + uint64_t{threads_} * region.private_bytes);
  addresses_ = Buffer::Of<uint8_t*>(uint64_t{threads_} * (states_.size() + kReadSlack));
  for (InstructionId id = 0; id < count; ++id) Prepare(id);

  for (InstructionId id = 0; id < count; ++id) {
    const PlacedInstruction& x = region[id];
    const bool is_private = x.location == Location::kPrivate;
    if (x.stored_by != kNoInstruction || (!is_private && states_[id].stride > 0))
      moving_.push_back(id);
    for (size_t thread = 0; thread < threads_; ++thread)
      AddressesOf(thread)[id] = is_private ? ScratchOf(thread, id) : states_[id].start;
  }
}

// Finds or allocates the memory of an instruction that is not in private scratch space.
void RegionRun::Prepare(InstructionId id) {
  const PlacedInstruction& x = region_[id];
  InstructionState& state = states_[id];
  if (x.location == Location::kShared) state.start = scratch_.data() + x.offset;
  if (x.opcode != kInput && !x.IsStoreOrSink()) return;
  if (!x.IsInvariant()) state.stride = region_.block_rows * x.row_size * SizeOf(x.dtype);
  if (x.opcode == kInput) {
    state.start = inputs_[x.input]->data();
    return;
  }
  if (x.output >= 0) {
    Tensor& output = outputs_[x.output];
    if (x.reused_input >= 0 && !inputs_[x.reused_input]->storage.IsShared()) {
      output.storage = inputs_[x.reused_input]->storage;
      output.storage.cache().reset();
    }
    state.start = output.Writable().data();
  }
  if (x.IsSink() && x.operands[2] != kNoInstruction) {
    const Tensor& table = *inputs_[region_[x.operands[2]].input];
    if (table.data() != state.start) CastInto(table, outputs_[x.output]);
  }
  if (x.opcode == kScatter) return StartScatter(x, state);
  if (x.opcode == kFinish) return AddOutput(x);
  if (x.location != Location::kWave) return;

  const DType dtype = region_[x.operands[0]].dtype;
  if (x.opcode == kTotal) state.total = Shared<RunningTotal>::Make(x, dtype);
  const auto allocate = [&] {
    if (state.total) return state.total->AllocatePartials(wave_blocks_);
    return Tensor::Allocate(dtype, {static_cast<int64_t>(wave_blocks_),
                                    static_cast<int64_t>(region_.block_rows * x.row_size)});
  };
  state.wave = allocate();
  state.start = state.wave.data();
  state.last_wave = threads_ > 1 && !runs_in_parts_ ? allocate() : state.wave;
  state.stride = state.wave.bytes() / wave_blocks_;
}

void RegionRun::StartScatter(const Instruction& scatter, InstructionState& state) const {
  const Tensor& target = outputs_[scatter.output];
  // If the updates are one scalar input, the stream gets that scalar instead of a buffer of copies.
  // It can then see that a scatter of ones is a count.
  const Instruction& updates = region_[region_[scatter.operands[1]].operands[0]];
  const int32_t tiled = updates.opcode == kTile ? region_[updates.operands[0]].input : -1;
  const bool is_scalar = tiled >= 0 && inputs_[tiled]->rank() == 0;
  const Tensor& source = is_scalar ? *inputs_[tiled] : states_[scatter.operands[1]].last_wave;
  state.stream = Shared<ScatterStream>::Make(ScatterJob{.source = source,
                                                        .addressing = *scatter.addressing,
                                                        .reduce = scatter.reduce,
                                                        .start = scatter.start,
                                                        .fill = scatter.fill},
                                             target);
}

void RegionRun::AddOutput(const Instruction& finish) {
  const InstructionId accumulate = finish.operands[0];
  accumulators_[std::ranges::find(accumulates_, accumulate) - accumulates_.begin()].AddOutput(
      {.target = outputs_[finish.output].data(),
       .dtype = finish.dtype,
       .column = finish.columns.first,
       .width = finish.columns.count,
       .ones_column = region_[accumulate].columns.stride - 1,
       .reduce = finish.reduce,
       .start = finish.start,
       .fill = finish.fill});
}

void RegionRun::UseTable(size_t thread, size_t table) const {
  for (size_t at = 0; at < accumulates_.size(); ++at)
    AddressesOf(thread)[accumulates_[at]] = accumulators_[at].table(table);
}

// A costly body is worth more tables than its picks alone would be.
size_t RegionRun::CountRegionParts() const {
  constexpr size_t kBodyBytesPerPick = 32;
  uint64_t bytes = uint64_t{blocks_} * region_.block_bytes;
  size_t picks = 0;
  size_t rows = 0;
  for (const InstructionId id : region_.body) {
    const Instruction& x = region_[id];
    if (x.opcode == kDot) bytes += uint64_t{x.size} * x.split.length * SizeOf(x.dtype);
    if (x.opcode != kAccumulate) continue;
    picks = std::max(picks, x.rows);
    rows = std::max(rows, x.addressing->rows);
  }
  const size_t parts = CountParts(std::max<uint64_t>(picks, bytes / kBodyBytesPerPick), rows);
  const bool is_ordered = std::ranges::any_of(accumulators_, &Accumulators::DependsOnOrder);
  return is_ordered ? parts : std::min(parts, threads_);
}

void RegionRun::MakeRoomForEarlyResults() {
  const GeneratedBody& generated = *region_.generated;
  const size_t rows = std::clamp<size_t>(generated.span_blocks(), 1, blocks_) * region_.block_rows;
  for (const GeneratedBody::Run& run : generated.runs()) {
    for (const InstructionId id : run.early_results) {
      for (size_t thread = 0; thread < threads_; ++thread) {
        early_scratch_.push_back(Buffer::Of<uint32_t>(uint64_t{rows} * region_[id].row_size));
        AddressesOf(thread)[id] = early_scratch_.back().data();
      }
    }
  }
}

void RegionRun::MoveTo(uint8_t** at, size_t block, size_t wave_start) const {
  for (const InstructionId id : moving_) {
    const PlacedInstruction& x = region_[id];
    const InstructionState& state = states_[x.stored_by != kNoInstruction ? x.stored_by : id];
    at[id] =
        state.start + (x.location == Location::kWave ? block - wave_start : block) * state.stride;
  }
}

bool RegionRun::RunBlock(uint8_t** at, size_t block, size_t wave_start) const {
  MoveTo(at, block, wave_start);
  const size_t first = block * region_.block_rows;
  const size_t rows = std::min(region_.block_rows, region_.rows - first);
  std::span<const GeneratedBody::Run> runs = region_.generated->runs();
  for (size_t position = 0; position < region_.body.size(); ++position) {
    if (!runs.empty() && runs[0].first == position && rows % 4 == 0) {
      const GeneratedBody::Run& run = std::exchange(runs, runs.subspan(1))[0];
      const generator::Outcome outcome = run.module.Run(at, run.arguments.data(), rows);
      if (outcome == generator::Outcome::kFailed) return false;
      if (outcome == generator::Outcome::kDone) {
        position += run.count - 1;
        continue;
      }
    }
    const InstructionId id = region_.body[position];
    const bool is_next_generated = !runs.empty() && runs[0].first == position + 1;
    if (!is_next_generated && TryJoinAndAccumulate(region_, id, at, rows)) {
      ++position;
      continue;
    }
    const InstructionState& state = states_[id];
    const uint8_t* input =
        region_[id].opcode == kInput ? state.start + block * state.stride : nullptr;
    if (!RunInstruction(region_, id, at, input, first, rows)) return false;
  }
  return true;
}

generator::Outcome RegionRun::RunSpan(uint8_t** at, size_t block, size_t count) const {
  MoveTo(at, block, 0);
  const Array<GeneratedBody::Run>& runs = region_.generated->runs();
  // An input that an output overwrites needs no copy here: each turn loads before it stores.
  const std::span copies(region_.body.data(), runs[0].first);
  for (const InstructionId id : copies) at[id] = states_[id].start + block * states_[id].stride;
  generator::Outcome outcome = generator::Outcome::kDone;
  for (size_t k = 0; k < runs.size() && outcome == generator::Outcome::kDone; ++k)
    outcome = runs[k].module.Run(at, runs[k].arguments.data(), count * region_.block_rows);
  return outcome;
}

// Returns false if a block has a bad index or an overflow.
bool RegionRun::RunBlocks(size_t thread, size_t block, size_t end, size_t wave_start) const {
  uint8_t** const at = AddressesOf(thread);
  const size_t most = region_.generated->span_blocks();
  const size_t whole_end = most > 0 ? std::min(end, region_.rows / region_.block_rows) : 0;
  while (block < whole_end) {
    const size_t count = std::min(most, whole_end - block);
    const generator::Outcome outcome = RunSpan(at, block, count);
    if (outcome == generator::Outcome::kFailed) return false;
    if (outcome == generator::Outcome::kRefused) break;
    block += count;
  }
  for (const InstructionId id : region_.body) {
    if (region_[id].opcode != kInput) break;
    at[id] = ScratchOf(thread, id);
  }
  for (; block < end; ++block) {
    if (!RunBlock(at, block, wave_start)) return false;
  }
  return true;
}

// To a kTotal, all the blocks are one wave.
void RegionRun::RunInParts() {
  const size_t parts = CountRegionParts();
  std::atomic<bool> has_failed = false;
  RunParts(accumulators_, parts, threads_, [&](uint64_t part, size_t table, size_t thread) {
    UseTable(thread, table);
    const auto start_of = [&](uint64_t at) { return static_cast<size_t>(blocks_ * at / parts); };
    if (!RunBlocks(thread, start_of(part), start_of(part + 1), 0)) has_failed = true;
  });
  if (has_failed) FailInBlock();
  for (const InstructionId id : sinks_) ConsumeWave(id, 0);
}

void RegionRun::RunInWaves() {
  for (Accumulators& accumulators : accumulators_) {
    accumulators.Allocate(threads_);
    for (size_t thread = 0; thread < threads_; ++thread) accumulators.Clear(thread);
  }
  for (size_t thread = 0; thread < threads_; ++thread) UseTable(thread, thread);
  // Sinks are a wave behind, so they need one more, which has no blocks of its own.
  const size_t end = blocks_ + (sinks_.empty() ? 0 : wave_blocks_);
  for (size_t wave_start = 0; wave_start < end; wave_start += wave_blocks_) RunWave(wave_start);
}

// Threads draw tasks from one counter: first a task for each sink, then runs of blocks. Sinks start
// first because they cannot be split. On one thread, that also empties the buffers for this wave.
void RegionRun::RunWave(size_t wave_start) {
  for (const InstructionId id : moving_) {
    InstructionState& state = states_[id];
    if (!state.wave.storage) continue;
    std::swap(state.wave.storage, state.last_wave.storage);
    state.start = state.wave.data();
  }
  const size_t wave_end = std::min(blocks_, wave_start + wave_blocks_);
  const size_t task_blocks = (wave_blocks_ - 1) / (threads_ * tuning::kTasksPerThread) + 1;
  const size_t sinks = wave_start > 0 ? sinks_.size() : 0;
  std::atomic<size_t> next_task = 0;
  std::atomic<bool> has_failed = false;
  const auto work = [&](size_t thread, size_t /*end*/) {
    size_t task = next_task++;
    for (; task < sinks; task = next_task++) ConsumeWave(sinks_[task], wave_start - wave_blocks_);
    for (size_t block = 0; (block = wave_start + (task - sinks) * task_blocks) < wave_end;
         task = next_task++) {
      if (!RunBlocks(thread, block, std::min(wave_end, block + task_blocks), wave_start))
        has_failed = true;
    }
  };
  ParallelFor(threads_, tuning::kLeastBytesToSplit, work, 1);
  if (has_failed) FailInBlock();
}

void RegionRun::ConsumeWave(InstructionId id, size_t wave_start) const {
  const PlacedInstruction& sink = region_[id];
  const InstructionState& state = states_[id];
  const size_t wave_end = std::min(blocks_, wave_start + wave_blocks_);
  if (sink.opcode == kTotal) return state.total->Add(state.last_wave, wave_end - wave_start);
  const size_t end = std::min(region_.rows, wave_end * region_.block_rows);
  Rows rows;
  rows.data = states_[sink.operands[0]].last_wave.data<uint32_t>();
  rows.count = (end - wave_start * region_.block_rows) * sink.subrows;
  rows.has_skips = sink.bounds == Bounds::kSkip;
  state.stream->Add(rows);
}

void RegionRun::FinishSink(InstructionId id) {
  if (region_[id].opcode == kScatter) return states_[id].stream->Finish();
  states_[id].total->Finish(outputs_[region_[id].output]);
}

void RegionRun::RunAll() {
  for (const InstructionId id : region_.prologue) {
    if (!RunInstruction(region_, id, AddressesOf(0), nullptr, 0, region_.block_rows)) FailInBlock();
  }
  region_.generated->Prepare(region_, AddressesOf(0));
  MakeRoomForEarlyResults();
  runs_in_parts_ ? RunInParts() : RunInWaves();
  for (const InstructionId id : sinks_) FinishSink(id);
  for (const Accumulators& accumulators : accumulators_) {
    if (!accumulators.Finish())
      Fail(Code::kDType, "{}", DescribeOverflow(accumulators.output_type()));
  }
}

}  // namespace

void RunRegion(const Region& region, std::span<const Tensor* const> inputs,
               std::span<Tensor> outputs) {
  RegionRun(region, inputs, outputs).RunAll();
}

}  // namespace strew
