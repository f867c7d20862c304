#include "regions/generator/generated_body.h"

#include <algorithm>
#include <utility>

#include "core/threads.h"
#include "core/tuning.h"
#include "regions/generator/translate.h"

namespace strew {
namespace {

#ifdef STREW_THREADS
constexpr bool kIsHeapShared = true;
#else
constexpr bool kIsHeapShared = false;
#endif

// A loop may store a result over an operand that had the same scratch space. That is safe if their
// rows have the same size in bytes, which LayOut's rounding leaves certain in a block this long.
constexpr size_t kLeastBlockRows = 64;

// How many instructions from `first` on can go into one loop.
size_t LengthOfRun(const Region& region, size_t first) {
  size_t end = first;
  for (size_t columns = 0; end < region.body.size() && columns < tuning::kMostColumnsInLoop;
       ++end) {
    const InstructionId id = region.body[end];
    if (!generator::CanTranslate(region, id)) break;
    columns += std::max<size_t>(region[id].row_size, 1);
  }
  return end - first;
}

// For indices such as `cell + 1`, the result that the fixed step is added to.
InstructionId WithoutSteps(const Region& region, InstructionId id) {
  const Instruction& x = region[id];
  const bool is_step = x.opcode == Opcode::kMap && x.function.kind == MapFunction::Kind::kBinary &&
                       x.function.binary == Binary::kAdd && region[x.operands[1]].IsHoisted();
  return is_step ? WithoutSteps(region, x.operands[0]) : id;
}

// The results that deserve a loop of their own: indices that are computed for a table too large for
// the nearest caches. With that arithmetic out of its way, the processor can look further ahead in
// the loop that reads the table, and so wait for more cache misses at once.
Array<InstructionId> EarlyResults(const Region& region, std::span<const InstructionId> run) {
  enum Origin : uint8_t { kLoaded, kComputed, kResolved };
  Array<Origin> origins(region.instructions.size(), kLoaded);
  Array<InstructionId> early;
  for (const InstructionId id : run) {
    const Instruction& x = region[id];
    Origin origin = x.opcode == Opcode::kMap || x.opcode == Opcode::kCast ? kComputed : kLoaded;
    for (const InstructionId operand : x.operands) {
      if (operand != kNoInstruction) origin = std::max(origin, origins[operand]);
    }
    origins[id] = x.opcode == Opcode::kResolve ? kResolved : origin;
    if (x.opcode != Opcode::kResolve ||
        x.addressing->rows * x.addressing->width < tuning::kLeastElementsToResolveEarly) {
      continue;
    }
    // The neighbours of a cell share its index, which is then all that has to be kept.
    const InstructionId cell = WithoutSteps(region, x.operands[0]);
    const bool is_row_number = x.addressing->depth == 1 && x.bounds == Bounds::kError &&
                               region[cell].dtype == DType::kInt32 &&
                               region[cell].location == Location::kPrivate;
    const InstructionId kept = is_row_number ? cell : id;
    const bool is_computed = (is_row_number ? origins[cell] : origin) == kComputed;
    if (is_computed && !early.Contains(kept)) early.push_back(kept);
  }
  return early;
}

// Adds the loops for `count` instructions of the body, unless the cache of modules is full.
void Generate(const Region& region, size_t first, size_t count, uint8_t* const* addresses,
              Array<GeneratedBody::Run>& runs) {
  const auto add = [&](size_t covered, const generator::Loop& loop, Array<InstructionId> kept) {
    generator::Module module(loop.Finish(kIsHeapShared));
    if (!module) return false;
    runs.push_back({first, covered, std::move(module), loop.arguments(), std::move(kept)});
    return true;
  };
  const std::span<const InstructionId> run(region.body.data() + first, count);
  const Array<InstructionId> early = EarlyResults(region, run);
  if (!early.empty()) {
    generator::Loop first_loop;
    generator::TranslateEarly(region, run, early, addresses, first_loop);
    if (!add(0, first_loop, early)) return;
  }
  generator::Loop loop;
  generator::Translate(region, run, early, addresses, loop);
  add(count, loop, {});
}

// Whether `last` covers all of the body but the copies of inputs, which come first. A sink that
// takes its blocks in waves needs each block on its own.
bool CoversBody(const Region& region, const GeneratedBody::Run& last) {
  const auto is_input = [&](InstructionId id) { return region[id].opcode == Opcode::kInput; };
  const auto is_in_wave = [](const PlacedInstruction& x) { return x.location == Location::kWave; };
  return last.count > 0 && last.first + last.count == region.body.size() &&
         std::all_of(region.body.begin(), region.body.begin() + last.first, is_input) &&
         std::ranges::none_of(region.instructions, is_in_wave);
}

Array<uint32_t> AllPickedColumns(const Region& region, uint8_t* const* addresses) {
  Array<uint32_t> columns;
  for (const InstructionId id : region.body) {
    if (region[id].opcode == Opcode::kPickInRows && generator::CanTranslate(region, id))
      columns.Append(generator::PickedColumns(region, region[id], addresses));
  }
  return columns;
}

}  // namespace

void GeneratedBody::Prepare(const Region& region, uint8_t* const* addresses) {
  if (!picked_columns_.empty() && picked_columns_ != AllPickedColumns(region, addresses))
    *this = {};
  if (is_prepared_ || !generator::CanCompile()) return;
  work_so_far_ += uint64_t{region.block_bytes} * region.rows / region.block_rows;
  if (work_so_far_ < tuning::kLeastBytesToGenerate) return;
  Array<Run> runs;
  const bool has_whole_turns = region.block_rows >= kLeastBlockRows && region.block_rows % 4 == 0;
  for (size_t first = 0; has_whole_turns && first < region.body.size();) {
    const size_t count = LengthOfRun(region, first);
    // A lone instruction has no intermediate result to save.
    if (count > 1) Generate(region, first, count, addresses, runs);
    first += std::max<size_t>(count, 1);
  }
  if (!runs.empty() && CoversBody(region, runs.back())) {
    size_t kept_per_row = 0;
    for (const InstructionId id : runs[0].early_results) kept_per_row += region[id].row_size;
    const size_t rows =
        kept_per_row > 0 ? tuning::kIndicesPerSpan / kept_per_row : tuning::kRowsPerSpan;
    span_blocks_ = std::max<size_t>(rows / region.block_rows, 1);
  }
  picked_columns_ = AllPickedColumns(region, addresses);
  runs_ = std::move(runs);
  is_prepared_ = true;
}

const char* GeneratedBody::Describe() const {
  if (!generator::CanCompile()) return "interpreted, as this host compiles no code at run time";
  if (!is_prepared_) return "interpreted, as it has done too little work to repay compiling";
  return runs_.empty() ? "interpreted, as compiling it would gain nothing"
                       : "ran as generated code";
}

}  // namespace strew
