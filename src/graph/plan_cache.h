// The plans of a program's steps, for the last few sets of feed shapes.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "graph/operation.h"

namespace strew {

// The plans of a program's first steps, as far as they are known to hold. A plan holds while every
// step before it gives the shapes that it gave when the plan was made.
class PlanList {
 public:
  // Null if the step has to be planned.
  const Plan* Find(size_t step) const {
    return step < steps_.size() ? &steps_[step].plan : nullptr;
  }

  // Tells of a step that has just run, and was planned anew or has shapes that depend on values.
  // If its outputs differ from last time, the plans after it go.
  void Record(size_t step, const Plan& plan, const Outputs& outputs);

 private:
  struct PlannedStep {
    Plan plan;
    std::vector<Shape> shapes;
  };

  std::vector<PlannedStep> steps_;
};

class PlanCache {
 public:
  // The list for these feeds' shapes. A new one takes the place of the least recently used.
  PlanList& For(std::span<const Value> feeds);

 private:
  struct Entry {
    std::vector<Shape> feed_shapes;
    PlanList plans;
  };

  std::vector<Entry> entries_;  // The most recently used first.
};

}  // namespace strew
