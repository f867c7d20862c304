// One run of a program, a step at a time.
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

  // Goes on to the first stage, or to the next.
  void NextStage(const Placer* placer = nullptr);
  const Stage* stage() const { return stage_.get(); }
  // The next step of the stage and its note. Null after the last.
  Step* step() const;
  const StepNote& note() const { return (*stage_->notes)[position_]; }

  // Each finishes the next step, and lets go of the storage that no later one reads.
  void RunStep();
  void PassStep();  // For one that ran elsewhere.

  // After the last stage.
  Array<Tensor> Finish();

  Array<Value> values;

 private:
  void LetGo(const Step& step);
  Outputs Compute(const Step& step);
  [[noreturn]] void FailInStep(const Error& error) const;

  Program& program_;
  Array<Value> feeds_;
  Stages* kept_ = nullptr;
  std::unique_ptr<Lowering> lowering_;  // Made once a stage is missing.
  Shared<Stage> stage_;
  size_t position_ = 0;
  RunNotes notes_;
};

}  // namespace strew
