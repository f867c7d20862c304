// The plans of a program's steps, for the last few sets of feed shapes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "graph/box_list.h"
#include "graph/operation.h"

namespace strew {

// The plans of a program's first steps, as far as they are known to hold.
using PlanList = BoxList<Plan>;

// Steps past this are planned on every run, which bounds the memory of a long program.
inline constexpr size_t kMostCachedPlans = 1024;

class PlanCache {
 public:
  // The list for these feeds' shapes. A new one takes the place of the least recently used.
  PlanList& For(std::span<const Value> feeds);

 private:
  struct Entry {
    std::string key;
    PlanList plans;
  };

  BoxList<Entry> entries_;  // The most recently used first.
};

}  // namespace strew
