// One run of a program, a step at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "graph/fusion.h"
#include "graph/program.h"
#include "ops/run.h"

namespace strew {

// What can be told of a step from the shapes of the feeds.
struct Forecast {
  const Attrs* attrs = nullptr;       // Null where its plan depends on values still to come.
  Fusion fusion = Fusion::kSeparate;  // For the last step of a chain.
  bool has_eager_form = false;
  Reduce reduce = Reduce::kSum;
};

class Execution {
 public:
  // `plans` may be null. With it, the steps must run in order from the first.
  Execution(const Program& program, std::vector<Value> values, PlanList* plans = nullptr);

  // Runs a step, then lets go of the storage that no later step reads.
  void RunStep(size_t at);
  // Only lets go, for a step that ran elsewhere.
  void Release(size_t at);
  // Infers a step's outputs without running it. The result lasts until the next call. Every step
  // is foreseen, in order, before any is run.
  Forecast Foresee(size_t at);

  std::vector<Value> values;
  std::vector<Fusion> fusions;  // For each chain that has run.

 private:
  // The inputs of a step that no later one reads.
  InputSet SpareInputs(size_t at) const;
  Outputs RunChained(size_t at, Plan plan);
  Chain& ChainOf(const Step& step);

  const Program& program_;
  PlanList* plans_;
  Arguments arguments_;
  Plan plan_;
  // Each lasts from its first step to its last.
  std::vector<std::unique_ptr<Chain>> chains_;
};

}  // namespace strew
