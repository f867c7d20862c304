#include "graph/execution.h"

#include <algorithm>
#include <utility>

namespace strew {

Execution::Execution(const Program& program, std::vector<Value> values, PlanList* plans)
    : values(std::move(values)),
      fusions(program.chain_count, 0),
      program_(program),
      plans_(plans),
      chains_(program.chain_count) {}

void Execution::RunStep(size_t at) {
  const Step& step = program_.steps[at];
  const Operation& operation = step.operation;
  Tensor outputs[kMaxOutputs];
  try {
    arguments_.Read(operation, values.data());
    Compute(step, PlanStep(at), outputs);
  } catch (const Error& error) {
    FailIn(operation, error);
  }
  for (int output = 0; output < operation.def->outputs; ++output) {
    values[operation.outputs[output]] = {std::move(outputs[output])};
  }
  Release(at);
}

void Execution::Release(size_t at) {
  const auto release = [&](ValueId value) {
    if (value != kNone && program_.slots[value].last_use == static_cast<int32_t>(at)) {
      values[value].tensor.storage = {};
    }
  };
  const Operation& operation = program_.steps[at].operation;
  for (const Operand& operand : operation.operands) release(operand.value);
  for (const ValueId output : operation.outputs) release(output);
}

const Plan& Execution::PlanStep(size_t at) {
  const bool is_cached = plans_ != nullptr && at < plans_->plans.size();
  if (is_cached && !arguments_.HasReadAttrs()) {
    ++plans_->reuses;
    return plans_->plans[at];
  }
  plan_ = {};
  MakePlan(*program_.steps[at].operation.def, arguments_.call(), plan_);
  if (plans_ == nullptr) return plan_;

  // Only an attribute that is read at run time can change a shape while the feeds keep theirs.
  std::vector<Plan>& plans = plans_->plans;
  if (is_cached && !std::ranges::equal(plans[at].shapes, plan_.shapes)) {
    while (plans.size() > at) plans.pop_back();
  }
  if (plans.size() == at && at < PlanList::kMostPlans) plans.push_back(plan_);
  return plan_;
}

// The early parts of a chain check all that they would alone, each in its turn, so that fusion
// changes no error. They only put off moving the data.
void Execution::Compute(const Step& step, const Plan& plan, Tensor* outputs) {
  const OpDef& op = *step.operation.def;
  const Call call = arguments_.call();
  if (step.part == Part::kAlone) return op.run(call, plan, outputs);

  Chain& chain = chains_[step.chain];
  outputs[0] = {plan.shapes[0], plan.dtype, {}};
  if (step.part == Part::kScale) return chain.NoteScale(call, step.chained_input);
  if (step.part == Part::kGather) {
    chain.NoteGather(call, plan);
    return chain.ResolveIndices();
  }

  const Fusion fusion = chain.Choose(op, call, plan);
  fusions[step.chain] = static_cast<int32_t>(fusion);
  if (fusion == Fusion::kSeparate) {
    values[step.operation.operands[step.chained_input].value].tensor = chain.Materialize();
    op.run(call, plan, outputs);
  } else {
    outputs[0] =
        fusion == Fusion::kEdges ? chain.RunEdges(op, call, plan) : chain.RunBags(op, call, plan);
  }
  chain = {};
}

std::vector<Value> WithFeeds(const Program& program, Feeds feeds) {
  if (feeds.size() != program.feed_count) {
    Fail(Code::kGraph, "run: got {} feeds for {} inputs", feeds.size(), program.feed_count);
  }
  std::vector<Value> values = program.values;
  for (size_t at = 0; at < feeds.size(); ++at) {
    const Slot& slot = program.slots[at];
    const Tensor& declared = values[at].tensor;
    const Tensor* feed = feeds[at];
    if (feed == nullptr) {
      if (slot.is_needed) Fail(Code::kGraph, "run: the input '{}' has no feed", slot.feed);
      continue;
    }
    if (feed->dtype != declared.dtype) {
      Fail(Code::kDType, "run: the feed '{}' has dtype {}, but its input takes {}", slot.feed,
           feed->dtype, declared.dtype);
    }
    if (values[at].has_rank && !ShapesAgree(feed->shape, declared.shape)) {
      Fail(Code::kShape, "run: the feed '{}' has shape {}, but its input takes {}", slot.feed,
           feed->shape, declared.shape);
    }
    values[at] = {*feed};
  }
  return values;
}

std::vector<Value> Run(Program& program, Feeds feeds) {
  std::vector<Value> values = WithFeeds(program, feeds);
  PlanList& plans = program.plans.For({values.data(), program.feed_count});
  Execution execution(program, std::move(values), &plans);
  for (size_t at = 0; at < program.steps.size(); ++at) execution.RunStep(at);

  std::vector<Value> outputs;
  outputs.resize(program.outputs.size());
  for (size_t at = 0; at < outputs.size(); ++at)
    outputs[at] = execution.values[program.outputs[at]];
  program.fusions.swap(execution.fusions);
  return outputs;
}

}  // namespace strew
