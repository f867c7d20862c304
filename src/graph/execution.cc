#include "graph/execution.h"

#include <algorithm>
#include <utility>

#include "graph/first_fault.h"
#include "ops/run.h"

namespace strew {
namespace {

// The stages for one set of feed shapes take memory in proportion to the program's length. So a
// long program caches fewer sets, but always the whole of the most recent one.
size_t ShapeSetsToCache(const Program& program) {
  return std::clamp<size_t>(16384 / std::max<size_t>(program.operations.size(), 1), 1, 32);
}

void CheckFeed(const Slot& slot, const Value& declared, const Tensor& feed) {
  if (feed.dtype != declared.tensor.dtype) {
    Fail(Code::kDType, "run: the feed '{}' has dtype {}, but its input takes {}", slot.feed,
         feed.dtype, declared.tensor.dtype);
  }
  if (declared.has_rank && !ShapesAgree(feed.shape, declared.tensor.shape)) {
    Fail(Code::kShape, "run: the feed '{}' has shape {}, but its input takes {}", slot.feed,
         feed.shape, declared.tensor.shape);
  }
}

// Steps are cached, so their ports must drop the inputs' storage after the step, even if it throws.
class InputReleaser {
 public:
  explicit InputReleaser(Step& step) : step_(step) {}
  InputReleaser(const InputReleaser&) = delete;
  InputReleaser& operator=(const InputReleaser&) = delete;
  ~InputReleaser() {
    for (Port& port : step_.inputs) port.tensor.storage = {};
  }

 private:
  Step& step_;
};

}  // namespace

Execution::Execution(Program& program, Feeds feeds) : values(program.values), program_(program) {
  if (feeds.size() != program.feed_count) {
    Fail(Code::kGraph, "run: got {} feeds for {} inputs", feeds.size(), program.feed_count);
  }
  for (size_t at = 0; at < feeds.size(); ++at) {
    const Slot& slot = program.slots[at];
    if (feeds[at] != nullptr) {
      CheckFeed(slot, values[at], *feeds[at]);
      values[at] = {*feeds[at]};
    } else if (slot.is_needed) {
      Fail(Code::kGraph, "run: the input '{}' has no feed", slot.feed);
    }
    feeds_.push_back(values[at]);
  }
}

void Execution::NextStage(const Placer* placer) {
  Array<KnownValue> guards;
  if (stage_) {
    for (const KnownValue& guard : stage_->next_guards)
      guards.push_back(KnownValue::Of(guard.slot, values[guard.slot].tensor, guard.has_elements));
  } else if (placer == nullptr || placer->is_cacheable) {
    cached_ = &program_.stages.For(feeds_, ShapeSetsToCache(program_));
  }
  const size_t number = notes_.size();
  if (cached_ != nullptr && number < cached_->size() && (*cached_)[number]->guards == guards) {
    stage_ = (*cached_)[number];
  } else {
    if (!lowering_) {
      lowering_ = std::make_unique<Lowering>(program_, feeds_);
      if (cached_ != nullptr) cached_->resize(number);
      for (size_t at = 0; at < number; ++at) lowering_->Skip(*(*cached_)[at]);
    }
    stage_ = Shared<Stage>::Make(lowering_->Next(std::move(guards), placer));
    if (cached_ != nullptr) cached_->push_back(stage_);
  }
  position_ = 0;
  notes_.push_back(stage_->notes);
  values.resize(stage_->slot_count);
  for (const KnownValue& known : stage_->inferred) {
    values[known.slot] = {known.ToTensor(program_.values[known.slot].tensor.dtype)};
  }
}

Step* Execution::step() const {
  return stage_ && position_ < stage_->steps.size() ? stage_->steps[position_].get() : nullptr;
}

Outputs Execution::Compute(const Step& step) {
  if (!step.region) {
    // Every input is offered for reuse. RunOp overwrites only one that nobody else holds.
    InputSet spare = 0;
    for (size_t slot = 0; slot < std::min<size_t>(step.inputs.size(), 32); ++slot) {
      if (step.inputs[slot].tensor.storage) spare |= InputSet{1} << slot;
    }
    return RunOp(*step.def, *StepCall(step), step.plan, spare);
  }
  Outputs outputs(step.outputs.size());
  std::ranges::transform(step.outputs, outputs.begin(), &Port::tensor);
  RunRegion(*step.region, (*StepCall(step)).inputs, outputs);
  return outputs;
}

void Execution::ReleaseLastUses(const Step& step) {
  for (const ValueId slot : step.last_uses) values[slot].tensor.storage = {};
}

void Execution::RunStep() {
  Step& step = *this->step();
  try {
    const InputReleaser releaser(step);
    for (Port& port : step.inputs) {
      if (port.slot != kNone) port.tensor.storage = values[port.slot].tensor.storage;
    }
    ReleaseLastUses(step);  // The step is then the sole owner of those, and may overwrite them.
    Outputs outputs = Compute(step);
    for (size_t at = 0; at < outputs.size(); ++at) {
      if (!step.Is(Trait::kShapeFromValues)) outputs[at].shape = step.outputs[at].tensor.shape;
      values[step.outputs[at].slot] = {std::move(outputs[at])};
    }
  } catch (const Error& error) {
    FailInStep(error);
  }
  PassStep();
}

void Execution::PassStep() {
  ReleaseLastUses(*step());
  ++position_;
}

void Execution::FailInStep(const Error& error) const {
  std::span<const StepNote> rest = std::span(*stage_->notes).subspan(position_);
  if (error.code != Code::kMemory) FailAtFirstFault(program_, feeds_, rest, stage_->deferred);
  // A step that a pass has added has no operation, so the error names the next step that has one.
  while (rest.size() > 1 && rest[0].members.empty()) rest = rest.subspan(1);
  FailIn(program_.operations[rest[0].members.empty() ? 0 : rest[0].members.back()], error);
}

Array<Tensor> Execution::Finish() {
  Array<Tensor> outputs;
  for (const ValueId output : program_.outputs) outputs.push_back(values[output].tensor);
  program_.last_run = std::move(notes_);
  return outputs;
}

Array<Tensor> Run(Program& program, Feeds feeds) {
  Execution execution(program, feeds);
  do {
    execution.NextStage();
    while (execution.step() != nullptr) execution.RunStep();
  } while (!execution.stage()->is_last);
  return execution.Finish();
}

}  // namespace strew
