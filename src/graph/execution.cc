#include "graph/execution.h"

#include <algorithm>
#include <utility>

namespace strew {

Execution::Execution(const Program& program, std::vector<Value> values, PlanList* plans)
    : values(std::move(values)),
      fusions(program.chain_count, 0),
      program_(program),
      plans_(plans),
      chains_(std::make_unique<std::unique_ptr<Chain>[]>(program.chain_count)) {}

void Execution::RunStep(size_t at) {
  const Step& step = program_.steps[at];
  const Operation& operation = step.operation;
  Tensor outputs[kMaxOutputs];
  try {
    arguments_.Read(operation, values.data());
    const Plan& plan = PlanStep(at);
    if (step.part == Part::kAlone) {
      operation.def->run(arguments_.call(), plan, outputs);
    } else {
      RunChained(step, plan_ = plan, outputs);
    }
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
  const bool is_cached = plans_ != nullptr && at < plans_->size();
  if (is_cached && !arguments_.HasReadAttrs()) return (*plans_)[at];
  plan_ = {};
  MakePlan(*program_.steps[at].operation.def, arguments_.call(), plan_);
  if (plans_ == nullptr) return plan_;

  // Only an attribute that is read at run time can change a shape while the feeds keep theirs.
  PlanList& plans = *plans_;
  if (is_cached && !std::ranges::equal(plans[at].shapes, plan_.shapes)) plans.Truncate(at);
  if (plans.size() == at && at < kMostCachedPlans) plans.Add(plan_);
  return plan_;
}

Chain& Execution::ChainOf(const Step& step) {
  std::unique_ptr<Chain>& chain = chains_[step.chain];
  if (!chain) chain = std::make_unique<Chain>();
  return *chain;
}

// The early parts of a chain check all that they would alone, each in its turn, so that fusion
// changes no error. They only put off moving the data.
void Execution::RunChained(const Step& step, Plan& plan, Tensor* outputs) {
  const OpDef& op = *step.operation.def;
  const Call call = arguments_.call();
  Chain& chain = ChainOf(step);
  Fusion fusion = Fusion::kSeparate;
  Tensor indices;
  Tensor rows;
  if (step.part == Part::kReduce) {
    if (const Tensor* column = chain.column(); column != nullptr) {
      const Shape& spread = call[1].shape;
      indices = chain.AddressByColumn(call, plan)
                    ? *column
                    : Invoke("broadcastTo", {column}, Attrs().SetList(Attr::kShape, spread));
      arguments_.Replace(1, indices);
    }
    fusion = chain.Choose(op, call, plan);
    fusions[step.chain] = static_cast<int32_t>(fusion);
  } else if (chain.Defer(step.part, op, call, plan, step.chained_input)) {
    if (step.part == Part::kGather) chain.ResolveIndices();
    outputs[0].shape = plan.shapes[0];
    outputs[0].dtype = plan.dtype;
    return;
  }

  if (fusion != Fusion::kSeparate) {
    outputs[0] =
        fusion == Fusion::kEdges ? chain.RunEdges(op, call, plan) : chain.RunBags(call, plan);
  } else {
    if (step.chained_input != kNone && chain.is_open()) {
      rows = chain.Materialize();
      chain.Close();
      arguments_.Replace(step.chained_input, rows);
    }
    op.run(call, plan, outputs);
  }
  if (step.part == Part::kReduce) chains_[step.chain].reset();
}

Forecast Execution::Foresee(size_t at) {
  const Step& step = program_.steps[at];
  const Operation& operation = step.operation;
  const OpDef& op = *operation.def;
  Value outputs[kMaxOutputs];
  plan_ = {};
  arguments_.Read(operation, values.data());
  const bool is_planned = Infer(op, arguments_, plan_, outputs);
  const Call call = arguments_.call();
  for (int output = 0; output < op.outputs; ++output) {
    values[operation.outputs[output]] = outputs[output];
  }

  Forecast forecast{is_planned ? &call.attrs : nullptr};
  if (step.part == Part::kAlone) return forecast;
  Chain& chain = ChainOf(step);
  if (step.part != Part::kReduce) {
    if (!is_planned || !chain.Defer(step.part, op, call, plan_, step.chained_input)) chain.Close();
    return forecast;
  }
  if (is_planned && (chain.column() == nullptr || chain.AddressByColumn(call, plan_))) {
    forecast.fusion = chain.Choose(op, call, plan_);
    forecast.has_eager_form =
        forecast.fusion != Fusion::kSeparate && chain.HasEagerForm(op, call, plan_);
  }
  chains_[step.chain].reset();
  return forecast;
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
