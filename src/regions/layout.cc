#include "regions/layout.h"

#include <algorithm>

#include "core/array.h"
#include "core/tuning.h"

namespace strew {
namespace {

using enum Action;

constexpr size_t kLineBytes = 64;

constexpr uint32_t BitOf(Action action) { return uint32_t{1} << static_cast<int>(action); }

struct Uses {
  int32_t readers = 0;
  TermId last = kNoTerm;
  uint32_t actions = 0;  // A bit for that of each reader.
};

bool HasEffect(const Term& term) { return term.action >= kStore || term.action == kResolve; }

Array<Uses> FindUses(std::span<const Term> terms) {
  Array<Uses> uses(terms.size());
  for (auto id = static_cast<TermId>(terms.size()); id-- > 0;) {
    if (uses[id].readers == 0 && !HasEffect(terms[id])) continue;
    for (const TermId source : terms[id].sources) {
      if (source == kNoTerm) continue;
      if (uses[source].readers++ == 0) uses[source].last = id;
      uses[source].actions |= BitOf(terms[id].action);
    }
  }
  return uses;
}

// Lets each result take a spare input of its size, unless some block may read any part of that.
void ChooseDonors(Region& region, const Array<Uses>& uses, std::span<const uint8_t> is_spare) {
  Array<int32_t> readings(is_spare.size());
  for (const Placed& placed : region.terms) {
    if (placed.term.action == kInput) ++readings[placed.term.input];
  }
  const auto give = [&](TermId id, Placed& result) {
    Placed& given = region.terms[id];
    const Term& input = given.term;
    if (result.donor >= 0 || input.action != kInput || is_spare[input.input] == 0 ||
        readings[input.input] != 1 || input.size != result.term.size ||
        SizeOf(input.dtype) != SizeOf(result.term.dtype)) {
      return;
    }
    result.donor = input.input;
    readings[input.input] = 0;
    // Its block is copied out before anything can be written over it.
    if (input.rows > 0 && given.home != Home::kNowhere) given.home = Home::kPrivate;
  };
  for (Placed& result : region.terms) {
    const TermId table = result.term.sources[2];
    if (result.term.action == kScatter && table != kNoTerm && uses[table].readers == 1)
      give(table, result);
    if (result.term.action != kStore || result.term.output < 0) continue;
    for (size_t id = 0; id < region.terms.size(); ++id) {
      if (region.terms[id].term.rows > 0) give(static_cast<TermId>(id), result);
    }
  }
}

// Scratch space in which a block takes the place of one of its size that is no longer read.
class Scratch {
 public:
  size_t Take(size_t bytes) {
    const auto found = std::ranges::find(free_, bytes, &Span::bytes);
    if (found == free_.end()) return std::exchange(end_, end_ + bytes);
    const size_t offset = found->offset;
    *found = free_.back();
    free_.pop_back();
    return offset;
  }
  void Free(size_t offset, size_t bytes) { free_.push_back({offset, bytes}); }
  size_t end() const { return end_; }

 private:
  struct Span {
    size_t offset;
    size_t bytes;
  };

  Array<Span> free_;
  size_t end_ = 0;
};

void Allot(Region& region, const Array<Uses>& uses) {
  // With room for what a repeat spills, and never less than a map reads of a repeated value.
  const auto room_for = [&](TermId id) {
    const Placed& placed = region.terms[id];
    const size_t count = placed.row_size * (placed.term.rows > 0 ? region.block_rows : 1);
    return (count * SizeOf(placed.term.dtype) + 32 + kLineBytes - 1) / kLineBytes * kLineBytes;
  };
  for (const TermId id : region.once) {
    region.terms[id].offset =
        std::exchange(region.shared_bytes, region.shared_bytes + room_for(id));
  }
  Scratch scratch;
  for (const TermId id : region.each) {
    Placed& placed = region.terms[id];
    region.block_bytes += room_for(id);
    const auto free_sources = [&](bool of_its_dtype) {
      const TermId* const sources = placed.term.sources;
      for (const TermId* at = sources; at != std::end(placed.term.sources); ++at) {
        if (*at == kNoTerm || uses[*at].last != id || std::find(sources, at, *at) != at) continue;
        const Placed& source = region.terms[*at];
        const bool is_alike = placed.term.action == kMap && source.term.dtype == placed.term.dtype;
        if (source.home == Home::kPrivate && is_alike == of_its_dtype)
          scratch.Free(source.offset, room_for(*at));
      }
    };
    free_sources(true);  // A map may write over them.
    if (placed.home == Home::kPrivate) placed.offset = scratch.Take(room_for(id));
    free_sources(false);
  }
  region.private_bytes = scratch.end() + kLineBytes;
}

Home HomeOf(const Term& term) {
  if (term.action == kInput || term.action == kScatter) return Home::kTensor;
  if (term.action == kStore) return term.output >= 0 ? Home::kTensor : Home::kWave;
  if (term.action == kTotal) return Home::kWave;
  return term.IsFixed() ? Home::kShared : Home::kPrivate;
}

}  // namespace

Region LayOut(std::span<const Term> terms, size_t rows, std::span<const uint8_t> is_spare) {
  const Array<Uses> uses = FindUses(terms);
  Region region;
  region.rows = rows;
  size_t widest = 1;
  for (size_t id = 0; id < terms.size(); ++id) {
    const Term& term = terms[id];
    Placed& placed = region.terms.push_back(Placed{term});
    if (uses[id].readers == 0 && !HasEffect(term)) continue;
    placed.home = HomeOf(term);
    placed.row_parts = term.rows / rows;
    if (term.IsSink()) continue;
    placed.row_size = term.rows > 0 ? term.size / rows : term.size;
    // A map needs only the start of a tile of one value.
    if (term.action == kTile && term.size == term.rows && uses[id].actions == BitOf(kMap))
      placed.row_size = 0;
    if (term.rows == 0) continue;
    // Dots read an input where it lies, and do so faster in long streams.
    const bool is_only_dotted = term.action == kInput && uses[id].actions == BitOf(kDot);
    widest = std::max(widest, placed.row_size / (is_only_dotted ? tuning::kDottedBlocks : 1));
  }
  const size_t fitting = std::max<size_t>(tuning::kRegionBlock / widest, 1);
  region.block_rows = std::min(rows, fitting >= 4 ? fitting & ~size_t{3} : fitting);
  ChooseDonors(region, uses, is_spare);

  for (size_t id = 0; id < terms.size(); ++id) {
    const TermId source = terms[id].sources[0];
    if (terms[id].action != kStore) continue;
    // No reader may look past the block, where another thread writes.
    const bool is_read_exactly = uses[source].actions == (BitOf(kMap) | BitOf(kStore)) &&
                                 region.block_rows * region.terms[id].row_size % 16 == 0;
    if (uses[source].readers > 1 && !is_read_exactly) continue;
    // A repeat writes whole vectors, and an input that is copied out must stay so.
    Placed& stored = region.terms[source];
    if (stored.home == Home::kPrivate && stored.term.action != kRepeat &&
        stored.term.action != kInput) {
      stored.home = region.terms[id].home;
      stored.stored_by = static_cast<TermId>(id);
    }
  }
  for (const bool inputs : {true, false}) {
    for (size_t id = 0; id < terms.size(); ++id) {
      const Placed& placed = region.terms[id];
      const Action action = placed.term.action;
      const bool is_done = action == kStore &&
                           region.terms[terms[id].sources[0]].stored_by == static_cast<TermId>(id);
      if (placed.home == Home::kNowhere || (action == kInput) != inputs || is_done) continue;
      if (action == kScatter || (inputs && placed.home == Home::kTensor)) continue;
      (placed.home == Home::kShared ? region.once : region.each).push_back(static_cast<TermId>(id));
    }
  }
  Allot(region, uses);
  return region;
}

}  // namespace strew
