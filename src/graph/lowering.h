// Lowers a program to stages of steps, for one set of feed shapes.
//
// For each stage it plans operations in order, until one needs a shape or an attribute that only
// the run can supply. Then it runs the passes: Simplify, FuseChains, placement,
// MergeScatterSums and FormRegions. The next stage is lowered once the run has computed those
// values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/array.h"
#include "graph/placement.h"
#include "graph/program.h"
#include "graph/stage_builder.h"

namespace strew {

class Lowering {
 public:
  Lowering(const Program& program, std::span<const Value> feeds);

  // Lowers the next stage. `guards` are the run's values for the `next_guards` of the stage before.
  // Without a `placer`, every step is on wasm.
  Stage Next(Array<KnownValue> guards, const Placer* placer);
  // Advances past a stage that came from the cache. It is planned again, to learn its shapes.
  void Skip(const Stage& stage);

 private:
  // Plans as many operations as it can. It returns the steps, and fills in the rest of `stage`.
  Steps PlanStage(Stage& stage);
  // Returns null if inference has computed the results, so that no step is needed.
  Shared<Step> PlanStep(int32_t at);
  bool IsReady(const Operation& operation);
  void Defer(Steps& steps, const Stage& stage);
  void Finish(Stage& stage);

  const Program& program_;
  // What is known of each slot. Only those that no run can change have storage.
  Array<Value> known_;
  Array<uint8_t> is_inferred_;
  // The first operation that has not been planned.
  size_t next_ = 0;
  Array<int32_t> deferred_;
  Arguments arguments_;
  StageBuilder builder_;
};

}  // namespace strew
