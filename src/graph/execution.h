// One run of a program, a step at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/fusion.h"
#include "graph/program.h"

namespace strew {

class Execution {
 public:
  // `plans` may be null. With it, the steps must run in order from the first.
  Execution(const Program& program, std::vector<Value> values, PlanList* plans = nullptr);

  // Runs a step, then lets go of the storage that no later step reads.
  void RunStep(size_t at);
  // Only lets go, for a step that ran elsewhere.
  void Release(size_t at);

  std::vector<Value> values;
  std::vector<int32_t> fusions;  // The Fusion of each chain that has run.

 private:
  const Plan& PlanStep(size_t at);
  void Compute(const Step& step, const Plan& plan, Tensor* outputs);

  const Program& program_;
  PlanList* plans_;
  Arguments arguments_;
  Plan plan_;
  std::vector<Chain> chains_;
};

}  // namespace strew
