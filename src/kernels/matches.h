// The rows that a search has found for one query. A nearer row always has a greater score, so the
// score of a distance is the negated distance.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/indexing.h"

namespace strew {

struct Hit {
  double score;
  uint32_t row;

  // A tie goes to the lower row. A score of NaN beats nothing.
  bool Beats(const Hit& other) const {
    return score > other.score || (score == other.score && row < other.row);
  }
};

// Collects the best `limit` hits whose score is at least `floor`, in room that it is lent.
//
// The room may be smaller than `limit`, since a search by radius cannot know how much it needs.
// Hits that do not fit are then only counted, and the caller searches again with more room.
class Matches {
 public:
  Matches() = default;
  Matches(uint32_t query, std::span<Hit> room, size_t limit, double floor)
      : query_(query), room_(room), limit_(limit), bar_{floor, kSkipped} {}

  uint32_t query() const { return query_; }
  // What a hit must beat: the floor at first, and the worst hit once there are `limit` of them.
  const Hit& bar() const { return bar_; }
  size_t count() const { return count_; }
  bool has_overflowed() const { return count_ > room_.size(); }
  // Only if it has not overflowed.
  std::span<const Hit> hits() const { return room_.first(count_); }

  void Offer(Hit hit);
  // Offers the hits that another thread found for the same query.
  void Merge(const Matches& other);
  // Puts the best hit first. No more may be offered after that.
  void Sort();

  // For a search that finds all of its `count` hits at once: where to write them, best first. Gives
  // null if they do not fit.
  Hit* PlaceSorted(size_t count) {
    count_ = count;
    is_sorted_ = true;
    return has_overflowed() ? nullptr : room_.data();
  }

 private:
  uint32_t query_ = 0;
  bool is_sorted_ = false;
  std::span<Hit> room_;  // Once it holds `limit_` hits, it is a heap with the worst on top.
  size_t limit_ = 0;
  size_t count_ = 0;
  Hit bar_{};
};

// Best first.
void SortHits(std::span<Hit> hits);

// Sets each rank to the number of keys that are less than its own. Returns whether the keys are all
// different, so that the ranks are their places in sorted order. No key may be NaN. Both arrays
// need room for 8 more than `count`, and the keys there are overwritten.
bool RankKeys(float* keys, size_t count, uint32_t* ranks);

// Writes the rows of the hits, and their scores as float32 or float64; with `negates`, their
// distances.
void WriteHits(std::span<const Hit> hits, bool negates, void* values, size_t value_size,
               uint32_t* rows);

}  // namespace strew
