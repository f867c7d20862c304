// The plans of a program's steps, for the last few sets of feed shapes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/operation.h"

namespace strew {

// The plans of a program's first steps, as far as they are known to hold.
struct PlanList {
  // Steps past this are planned on every run, which bounds the memory of a long program.
  static constexpr size_t kMostPlans = 1024;

  std::vector<Plan> plans;
  uint64_t reuses = 0;
};

class PlanCache {
 public:
  // The list for these feeds' shapes. A new one takes the place of the least recently used.
  PlanList& For(std::span<const Value> feeds);

  // How many plans the lists now held have saved.
  uint64_t CountReuses() const;

 private:
  struct Entry {
    std::vector<Value> feeds;  // Without storage.
    PlanList list;
    uint64_t last_use = 0;
  };

  Entry entries_[8];
  uint64_t uses_ = 0;
};

}  // namespace strew
