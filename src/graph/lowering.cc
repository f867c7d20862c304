#include "graph/lowering.h"

#include <algorithm>
#include <utility>

#include "graph/chains.h"
#include "graph/grouping.h"
#include "graph/scatter_sums.h"
#include "graph/shared_moments.h"
#include "graph/simplify.h"

namespace strew {
namespace {

using enum Trait;

// These bound the work of the passes on one stage, and the number of operations planned twice.
constexpr size_t kMostStepsInStage = 1024;
constexpr size_t kMostDeferred = 64;

// Whether a step may start a chain that an op of the next stage ends, and so is worth deferring.
bool MayStartChain(const Step& step) {
  return step.Is(kGather) || step.Is(kProduct) || step.Is(kBroadcast) || IsView(step);
}

}  // namespace

Lowering::Lowering(const Program& program, std::span<const Value> feeds)
    : program_(program),
      known_(program.values),
      is_inferred_(program.values.size()),
      builder_(program) {
  for (size_t at = 0; at < feeds.size(); ++at) {
    known_[at] = feeds[at];
    known_[at].tensor.storage = {};
  }
}

bool Lowering::IsReady(const Operation& operation) {
  arguments_.Read(operation, known_.data());
  return arguments_.CanPlan() && arguments_.AreAttrsKnown() &&
         std::ranges::all_of(arguments_.call().inputs, [](const Tensor* input) {
           return input == nullptr || input->shape.IsKnown();
         });
}

Shared<Step> Lowering::PlanStep(int32_t at) {
  const Operation& operation = program_.operations[at];
  auto step = Shared<Step>::Make();
  const Array<Value> inferred = Infer(*operation.def, arguments_, step->plan);
  const bool is_inferred = static_cast<bool>(inferred[0].tensor.storage);
  for (size_t output = 0; output < operation.outputs.size(); ++output) {
    const ValueId slot = operation.outputs[output];
    known_[slot] = inferred[output];
    // Forgetting the shape ends the stage at the first reader, even if the plan knew the shape.
    if (operation.def->Is(kShapeFromValues) && !is_inferred) known_[slot].has_rank = false;
    is_inferred_[slot] = is_inferred ? 1 : 0;
    step->outputs.push_back({slot, step->plan.outputs[output]});
  }
  if (is_inferred) return nullptr;
  step->def = operation.def;
  step->attrs = arguments_.HasReadAttrs() ? Shared<const Attrs>::Make(arguments_.call().attrs)
                                          : operation.attrs;
  for (const Operand& operand : operation.operands) {
    if (operand.reading != Reading::kInput) continue;
    step->inputs.push_back(
        {operand.value, operand.value != kNone ? known_[operand.value].tensor : Tensor()});
  }
  step->note.op = operation.def->name;
  step->note.members = {at};
  return step;
}

Steps Lowering::PlanStage(Stage& stage) {
  for (const KnownValue& guard : stage.guards) {
    known_[guard.slot] = {guard.ToTensor(known_[guard.slot].tensor.dtype)};
  }
  const auto makes_table = [&](const Shared<Step>& step) {
    return program_.slots[step->outputs[0].slot].is_gathered_table;
  };
  Steps steps;
  const Array<int32_t> waiting = std::exchange(deferred_, {});
  bool is_blocked = false;
  for (size_t turn = 0;
       next_ < program_.operations.size() && steps.size() < waiting.size() + kMostStepsInStage;
       ++turn) {
    const auto at = turn < waiting.size() ? waiting[turn] : static_cast<int32_t>(next_);
    const Operation& operation = program_.operations[at];
    try {
      is_blocked = !IsReady(operation);
      if (is_blocked) break;
      if (auto step = PlanStep(at)) steps.push_back(std::move(step));
    } catch (const Error& error) {
      // An earlier step may fail when it runs, and eager calls would report that first. So the
      // stage ends here, and the next one starts with this operation and throws.
      if (std::ranges::all_of(steps, makes_table) || error.code == Code::kMemory)
        FailIn(operation, error);
      break;
    }
    if (turn >= waiting.size()) ++next_;
  }

  for (const auto& step : steps) {
    if (!step->Is(kShapeFromValues)) continue;
    for (const Port& port : step->outputs) stage.next_guards.push_back({port.slot});
  }
  if (is_blocked) {
    for (const Operand& operand : program_.operations[next_].operands) {
      if (operand.reading == Reading::kInput || !operand.ReadsElements()) continue;
      if (!known_[operand.value].tensor.storage)
        stage.next_guards.push_back({.slot = operand.value, .has_elements = true});
    }
    Defer(steps, stage);
  }
  // A gather can only go before the conversion of its table if both are in one stage. So a
  // conversion is planned in every stage, up to that of its last gather.
  const int32_t first_left = deferred_.empty() ? static_cast<int32_t>(next_) : deferred_[0];
  for (const auto& step : steps) {
    if (makes_table(step) && program_.slots[step->outputs[0].slot].last_use >= first_left)
      AddInOrder(deferred_, step->note.members[0]);
  }
  stage.is_last = next_ == program_.operations.size();
  stage.deferred = deferred_;
  return steps;
}

// Moves to the next stage the steps that may fuse there, unless this stage needs their results.
void Lowering::Defer(Steps& steps, const Stage& stage) {
  Array<ValueId> needed;
  for (const KnownValue& guard : stage.next_guards) needed.push_back(guard.slot);
  for (size_t at = steps.size(); at-- > 0 && deferred_.size() < kMostDeferred;) {
    const Step& step = *steps[at];
    if (MayStartChain(step) && !needed.Contains(step.outputs[0].slot)) {
      AddInOrder(deferred_, step.note.members[0]);
      steps[at] = nullptr;
    } else {
      for (const Port& port : step.inputs) needed.push_back(port.slot);
    }
  }
  DropEmpty(steps);
}

// Moves the builder's steps into `stage`, and finds each slot's last use in a backward sweep.
void Lowering::Finish(Stage& stage) {
  const auto record_if_inferred = [&](ValueId slot) {
    const bool is_inferred =
        static_cast<size_t>(slot) < is_inferred_.size() && is_inferred_[slot] != 0;
    if (is_inferred) stage.inferred.push_back(KnownValue::Of(slot, known_[slot].tensor, true));
  };
  stage.steps = std::move(builder_.steps);
  stage.slot_count = builder_.slot_count();
  Array<StepNote> notes(stage.steps.size());
  for (size_t at = notes.size(); at-- > 0;) {
    Step& step = *stage.steps[at];
    for (auto* ports : {&step.inputs, &step.outputs}) {
      for (Port& port : *ports) {
        port.tensor.storage = {};
        if (port.slot == kNone || std::exchange(builder_[port.slot].is_used_later, true)) continue;
        if (!builder_[port.slot].is_kept) step.last_uses.push_back(port.slot);
        record_if_inferred(port.slot);
      }
    }
    for (const Port& port : step.outputs) step.note.outputs.push_back(port.slot);
    for (ValueId& slot : step.note.outputs) {
      if (builder_[slot].stands_for != kNone) slot = builder_[slot].stands_for;
    }
    notes[at] = std::move(step.note);
  }
  stage.notes = Shared<const Array<StepNote>>::Make(std::move(notes));
  if (stage.is_last) std::ranges::for_each(program_.outputs, record_if_inferred);
}

Stage Lowering::Next(Array<KnownValue> guards, const Placer* placer) {
  Stage stage;
  stage.guards = std::move(guards);
  Steps planned = PlanStage(stage);
  builder_.Start(std::move(planned), next_, deferred_);
  const bool fuses = placer == nullptr || placer->fuses;
  if (fuses) {
    Simplify(builder_);
    FuseChains(builder_, placer == nullptr);
  }
  if (placer != nullptr) placer->choose(builder_);
  if (fuses) {
    ShareMoments(builder_);
    MergeScatterSums(builder_);
    FormRegions(builder_);
  }
  Finish(stage);
  return stage;
}

void Lowering::Skip(const Stage& stage) {
  Stage again;
  again.guards = stage.guards;
  PlanStage(again);
}

}  // namespace strew
