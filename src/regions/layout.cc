#include "regions/layout.h"

#include <algorithm>

#include "core/array.h"
#include "regions/accumulate.h"

namespace strew {
namespace {

using enum Opcode;

constexpr size_t kCacheLineBytes = 64;

constexpr uint32_t BitOf(Opcode opcode) { return uint32_t{1} << static_cast<int>(opcode); }

// How the live instructions use one result.
struct Uses {
  int32_t readers = 0;
  InstructionId last_reader = kNoInstruction;
  uint32_t reader_opcodes = 0;  // A set of BitOf.
};

// Indices are checked even if nothing reads their row numbers, since an eager call would fail.
bool IsLive(const Instruction& instruction, const Uses& uses) {
  return uses.readers > 0 || instruction.IsStoreOrSink() || instruction.opcode == kResolve;
}

Array<Uses> FindUses(std::span<const Instruction> instructions) {
  Array<Uses> uses(instructions.size());
  for (auto id = static_cast<InstructionId>(instructions.size()); id-- > 0;) {
    if (!IsLive(instructions[id], uses[id])) continue;
    for (const InstructionId operand : instructions[id].operands) {
      if (operand == kNoInstruction) continue;
      if (uses[operand].readers++ == 0) uses[operand].last_reader = id;
      uses[operand].reader_opcodes |= BitOf(instructions[id].opcode);
    }
  }
  return uses;
}

Location LocationOf(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (opcode == kInput || opcode == kScatter || opcode == kFinish) return Location::kTensor;
  if (opcode == kAccumulate) return Location::kTable;
  if (opcode == kStore) return instruction.output >= 0 ? Location::kTensor : Location::kWave;
  if (opcode == kTotal) return Location::kWave;
  return instruction.IsHoisted() ? Location::kShared : Location::kPrivate;
}

// Lets outputs reuse the storage of spare inputs of the same size. A store can reuse an input that
// is read by rows, and a scatter can reuse its table if nothing else reads that.
void ReuseInputs(Region& region, const Array<Uses>& uses, std::span<const uint8_t> is_spare) {
  Array<int32_t> loads(is_spare.size());  // The kInput instructions that name each input.
  for (const Instruction& instruction : region.instructions) {
    if (instruction.opcode == kInput) ++loads[instruction.input];
  }
  const auto try_reuse = [&](PlacedInstruction& x, PlacedInstruction& result) {
    if (result.reused_input >= 0 || x.opcode != kInput || is_spare[x.input] == 0 ||
        loads[x.input] != 1 || x.size != result.size || SizeOf(x.dtype) != SizeOf(result.dtype)) {
      return;
    }
    result.reused_input = x.input;
    loads[x.input] = 0;
    // Each block of the input is copied to scratch space before the output overwrites it.
    if (!x.IsInvariant() && x.location != Location::kNowhere) x.location = Location::kPrivate;
  };
  for (PlacedInstruction& result : region.instructions) {
    const InstructionId table = result.operands[2];
    if (result.IsSink() && table != kNoInstruction && uses[table].readers == 1)
      try_reuse(region.instructions[table], result);
    if (result.opcode != kStore || result.output < 0) continue;
    for (PlacedInstruction& x : region.instructions) {
      if (!x.IsInvariant()) try_reuse(x, result);
    }
  }
}

// Where it is safe, has an instruction write straight to the destination of its kStore.
void ElideStores(Region& region, const Array<Uses>& uses) {
  for (InstructionId id = 0; static_cast<size_t>(id) < uses.size(); ++id) {
    const PlacedInstruction& store = region[id];
    if (store.opcode != kStore) continue;
    // Other readers would now read the destination. They must not read past the end of the block,
    // where another thread writes. Maps do not, if the block is a whole number of vectors.
    const Uses& use = uses[store.operands[0]];
    const bool is_read_exactly = use.reader_opcodes == (BitOf(kMap) | BitOf(kStore)) &&
                                 region.block_rows * store.row_size % 16 == 0;
    if (use.readers > 1 && !is_read_exactly) continue;
    // A kRepeat writes past the end of its block, and a private kInput is a copy that must stay.
    PlacedInstruction& x = region.instructions[store.operands[0]];
    if (x.location == Location::kPrivate && x.opcode != kRepeat && x.opcode != kInput) {
      x.location = store.location;
      x.stored_by = id;
    }
  }
}

// Lists the instructions that have work to do. Inputs that are copied come first, ahead of anything
// that may overwrite them. A kScatter runs once for each wave and a kFinish once at the end, so
// those are in neither list.
void Schedule(Region& region) {
  for (const bool inputs : {true, false}) {
    for (InstructionId id = 0; static_cast<size_t>(id) < region.instructions.size(); ++id) {
      const PlacedInstruction& x = region[id];
      const bool is_elided = x.opcode == kStore && region[x.operands[0]].stored_by == id;
      if (x.location == Location::kNowhere || (x.opcode == kInput) != inputs || is_elided) continue;
      if (x.location == Location::kTensor && x.opcode != kStore && x.stored_by == kNoInstruction)
        continue;
      (x.location == Location::kShared ? region.prologue : region.body).push_back(id);
    }
  }
}

// Hands out offsets in scratch space, and reuses a freed range for a request of the same size.
class ScratchAllocator {
 public:
  size_t Allocate(size_t bytes) {
    const auto found = std::ranges::find(free_, bytes, &Range::bytes);
    if (found == free_.end()) return std::exchange(end_, end_ + bytes);
    const size_t offset = found->offset;
    *found = free_.back();
    free_.pop_back();
    return offset;
  }
  void Free(size_t offset, size_t bytes) { free_.push_back({offset, bytes}); }
  size_t end() const { return end_; }

 private:
  struct Range {
    size_t offset;
    size_t bytes;
  };

  Array<Range> free_;
  size_t end_ = 0;
};

void AllocateScratch(Region& region, const Array<Uses>& uses) {
  // The 32 extra bytes take what a kRepeat writes past its end. Rounding up to a cache line also
  // gives a tiled scalar the kRepeatBytes that a map reads of it.
  const auto bytes_for = [&](InstructionId id) {
    const PlacedInstruction& x = region[id];
    const size_t bytes = x.row_size * (x.IsInvariant() ? 1 : region.block_rows) * SizeOf(x.dtype);
    return (bytes + 32 + kCacheLineBytes - 1) / kCacheLineBytes * kCacheLineBytes;
  };
  for (const InstructionId id : region.prologue) {
    region.instructions[id].offset =
        std::exchange(region.shared_bytes, region.shared_bytes + bytes_for(id));
  }
  ScratchAllocator scratch;
  for (const InstructionId id : region.body) {
    PlacedInstruction& result = region.instructions[id];
    region.block_bytes += bytes_for(id);
    // A map may overwrite an operand of its own dtype, so those are freed before it gets its space.
    const auto free_last_uses = [&](bool overwritable) {
      const InstructionId* const operands = result.operands;
      for (const InstructionId* at = operands; at != std::end(result.operands); ++at) {
        if (*at == kNoInstruction || uses[*at].last_reader != id) continue;
        if (std::find(operands, at, *at) != at) continue;
        const PlacedInstruction& x = region[*at];
        const bool may_overwrite = result.opcode == kMap && x.dtype == result.dtype;
        if (x.location == Location::kPrivate && may_overwrite == overwritable)
          scratch.Free(x.offset, bytes_for(*at));
      }
    };
    free_last_uses(true);
    if (result.location == Location::kPrivate) result.offset = scratch.Allocate(bytes_for(id));
    free_last_uses(false);
  }
  region.private_bytes = scratch.end() + kCacheLineBytes;
}

}  // namespace

Region LayOut(std::span<const Instruction> given, size_t rows, std::span<const uint8_t> is_spare) {
  const Array<Instruction> instructions = AccumulateScatters(given);
  const Array<Uses> uses = FindUses(instructions);
  Region region;
  region.rows = rows;
  size_t widest = 1;
  for (size_t id = 0; id < instructions.size(); ++id) {
    PlacedInstruction& x = region.instructions.push_back(PlacedInstruction{instructions[id]});
    if (!IsLive(x, uses[id])) continue;
    x.location = LocationOf(x);
    x.subrows = x.rows / rows;
    if (x.IsSink()) continue;
    x.row_size = x.IsInvariant() ? x.size : x.size / rows;
    const uint32_t readers = uses[id].reader_opcodes;
    if (x.opcode == kTile && x.size == x.rows && readers == BitOf(kMap)) x.row_size = 0;
    if (x.IsInvariant()) continue;
    const bool is_dot_input = x.opcode == kInput && readers == BitOf(kDot);
    widest = std::max(widest, x.row_size / (is_dot_input ? kDotInputBlockFactor : 1));
  }
  // Kernels take rows four at a time, so a block is a multiple of four where it can be.
  const size_t fitting = std::max<size_t>(kRegionBlock / widest, 1);
  region.block_rows = std::min(rows, fitting >= 4 ? fitting & ~size_t{3} : fitting);
  ReuseInputs(region, uses, is_spare);
  ElideStores(region, uses);
  Schedule(region);
  AllocateScratch(region, uses);
  return region;
}

}  // namespace strew
