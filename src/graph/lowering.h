// From a program to plain steps, for one set of feed shapes. Where a shape depends on values, the
// rest is lowered once the run has got there.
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

  // `guards` answer the next_guards of the stage before. Without a `placer`, all is on wasm.
  Stage Next(Array<KnownValue> guards, const Placer* placer);
  // Gets past a stage that has been lowered before.
  void Skip(const Stage& stage);

 private:
  // Plans as many operations as it can, and leaves in `stage` all but the steps.
  Steps PlanStage(Stage& stage);
  // Null where the results are short enough to have been worked out.
  Shared<Step> PlanStep(int32_t at);
  bool IsReady(const Operation& operation);
  void Defer(Steps& steps, const Stage& stage);
  void Finish(Stage& stage);

  const Program& program_;
  Array<Value> known_;  // With storage only where that does not depend on the run.
  Array<uint8_t> is_inferred_;
  size_t next_ = 0;
  Array<int32_t> deferred_;
  Arguments arguments_;
  StageBuilder builder_;
};

}  // namespace strew
