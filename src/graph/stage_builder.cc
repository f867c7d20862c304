#include "graph/stage_builder.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ops/registry.h"

namespace strew {
namespace {

template <class Visit>
void ForEachSlot(const Steps& steps, const Visit& visit) {
  for (const auto& step : steps) {
    for (const auto* ports : {&step->inputs, &step->outputs}) {
      for (const Port& port : *ports) {
        if (port.slot != kNone) visit(port.slot);
      }
    }
  }
}

}  // namespace

void StageBuilder::Start(Steps planned, size_t end, const Array<int32_t>& deferred) {
  steps = std::move(planned);
  usages_.resize(program_.slots.size());
  ForEachSlot(steps, [&](ValueId slot) {
    usages_[slot].is_kept = program_.slots[slot].last_use >= static_cast<int32_t>(end);
    usages_[slot].is_computed =
        static_cast<size_t>(slot) >= program_.feed_count && !program_.values[slot].tensor.storage;
  });
  // The next stage computes these itself, so it needs their operands but not their results.
  for (const int32_t at : std::views::reverse(deferred)) {
    const Operation& operation = program_.operations[at];
    usages_[operation.outputs[0]].is_kept = false;
    for (const Operand& operand : operation.operands) {
      if (operand.ReadsElements()) usages_[operand.value].is_kept = true;
    }
  }
  Recount();
}

void StageBuilder::Recount() {
  ForEachSlot(steps, [&](ValueId slot) {
    Usage& usage = usages_[slot];
    usage = {
        .is_kept = usage.is_kept, .is_computed = usage.is_computed, .stands_for = usage.stands_for};
  });
  for (const auto& step : steps) {
    for (const Port& port : step->inputs) {
      if (port.slot != kNone) ++usages_[port.slot].readers;
    }
    for (const Port& port : step->outputs) usages_[port.slot].producer = step.get();
  }
}

Step* StageBuilder::SoleProducer(const Port& port) {
  const Usage& usage = usages_[port.slot];
  return usage.readers == 1 && !usage.is_kept ? usage.producer : nullptr;
}

void StageBuilder::Rewrite(FunctionRef<void(Step& step)> visit) {
  for (auto& step : std::exchange(steps, {})) {
    visit(*step);
    steps.push_back(std::move(step));
  }
  Recount();
  for (size_t at = steps.size(); at-- > 0;) {
    const Usage& result = usages_[steps[at]->outputs[0].slot];
    if (!steps[at]->is_absorbed || result.readers > 0 || result.is_kept) continue;
    for (const Port& port : steps[at]->inputs) {
      if (port.slot != kNone) --usages_[port.slot].readers;
    }
    steps[at] = nullptr;
  }
  DropEmpty(steps);
  Recount();
}

Port StageBuilder::AddSlot(Step& producer, const Tensor& tensor) {
  usages_.push_back({.producer = &producer, .readers = 1, .is_computed = true});
  return {static_cast<ValueId>(usages_.size() - 1), tensor};
}

Port StageBuilder::Append(Shared<Step> step) {
  step->outputs = {AddSlot(*step, step->plan.outputs[0])};
  return steps.push_back(std::move(step))->outputs[0];
}

Port StageBuilder::Insert(const char* op, const Array<Port>& inputs, const Attrs& attrs) {
  auto step = Shared<Step>::Make();
  Become(*step, op, inputs, attrs);
  return Append(std::move(step));
}

Port StageBuilder::InsertCopy(const Step& step) { return Append(Shared<Step>::Make(step)); }

void StageBuilder::Become(Step& step, const char* op, const Array<Port>& inputs,
                          const Attrs& attrs) {
  step.def = FindOp(op);
  step.note.op = step.def->name;
  step.attrs = Shared<const Attrs>::Make(attrs);
  step.inputs = inputs;
  Replan(step);
}

void StageBuilder::BecomeLastInserted(Step& step) {
  Step& last = *steps.back();
  last.outputs = std::move(step.outputs);
  step = std::move(last);
  steps.pop_back();
  usages_.pop_back();
}

void StageBuilder::Replan(Step& step) {
  step.plan = {};
  MakePlan(*step.def, *StepCall(step), step.plan);
}

void StageBuilder::Absorb(Step& step, Step& part) {
  part.is_absorbed = true;
  for (const int32_t member : part.note.members) AddInOrder(step.note.members, member);
}

void CopyAttrs(const Step& step, std::initializer_list<Attr> wanted, Attrs& attrs) {
  for (const Attr attr : wanted) {
    if (step.GetAttrs().Has(attr)) attrs.Set(attr, step.GetAttrs().Number(attr));
  }
}

Shape ShapeOf(std::initializer_list<size_t> sizes) {
  Shape shape;
  for (const size_t size : sizes) shape.Append(static_cast<int64_t>(size));
  return shape;
}

bool IsPlainTable(const Addressing& addressing) {
  const auto fits = [](size_t size) { return size > 0 && size <= kMaxDim; };
  return addressing.IsOneTable() && addressing.base.rank == 0 && addressing.depth > 0 &&
         fits(addressing.rows) && fits(addressing.picks) && fits(addressing.width);
}

size_t IndexInput(const OpDef& op) {
  size_t slot = 0;
  while (op.input(slot).role != Role::kIndices) ++slot;
  return slot;
}

size_t UpdatesInput(const OpDef& op) {
  return op.Is(Trait::kUpdatesInput) ? 2 : 1 - IndexInput(op);
}

}  // namespace strew
