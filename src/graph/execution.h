// One run of a program. It advances a step at a time, so that JavaScript can drive it and launch
// some of the steps on a GPU. Run, in program.h, is the plain loop over it.
#pragma once

#include <cstddef>
#include <memory>

#include "core/array.h"
#include "graph/lowering.h"
#include "graph/program.h"

namespace strew {

class Execution {
 public:
  // Fails for a feed that does not fit its input.
  Execution(Program& program, Feeds feeds);

  // Moves to the first stage, or to the next. It comes from the cache, or else is lowered now.
  void NextStage(const Placer* placer = nullptr);
  const Stage* stage() const { return stage_.get(); }
  // The next step of the stage and its note. Null after the last.
  Step* step() const;
  const StepNote& note() const { return (*stage_->notes)[position_]; }

  // Both complete the next step, and release the storage that no later step reads.
  void RunStep();
  void PassStep();  // For a step that the caller has run on the GPU.

  // Gives the outputs, once the last stage has run.
  Array<Tensor> Finish();

  Array<Value> values;

 private:
  void ReleaseLastUses(const Step& step);
  Outputs Compute(const Step& step);
  [[noreturn]] void FailInStep(const Error& error) const;

  Program& program_;
  Array<Value> feeds_;
  Stages* cached_ = nullptr;
  std::unique_ptr<Lowering> lowering_;  // Created on the first miss of the cache.
  Shared<Stage> stage_;
  size_t position_ = 0;
  RunNotes notes_;
};

}  // namespace strew
