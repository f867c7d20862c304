#include "graph/execution.h"

#include <algorithm>
#include <utility>

namespace strew {

Execution::Execution(const Program& program, std::vector<Value> values, PlanList* plans)
    : values(std::move(values)),
      fusions(program.chain_count, Fusion::kSeparate),
      program_(program),
      plans_(plans),
      chains_(program.chain_count) {}

void Execution::RunStep(size_t at) {
  const Step& step = program_.steps[at];
  const Operation& operation = step.operation;
  const OpDef& op = *operation.def;
  try {
    arguments_.Read(operation, values.data());
    const Plan* plan = plans_ != nullptr && !arguments_.HasReadAttrs() ? plans_->Find(at) : nullptr;
    const bool may_change_shapes = plan == nullptr || op.Is(Trait::kShapeFromValues);
    if (plan == nullptr) {
      plan = &(plan_ = {});
      MakePlan(op, arguments_.call(), plan_);
    }
    Outputs outputs = step.part == Part::kAlone
                          ? RunOp(op, arguments_.call(), *plan, SpareInputs(at))
                          : RunChained(at, *plan);
    if (plans_ != nullptr && may_change_shapes) plans_->Record(at, *plan, outputs);
    for (size_t output = 0; output < outputs.size(); ++output) {
      values[operation.outputs[output]] = {std::move(outputs[output])};
    }
  } catch (const Error& error) {
    FailIn(operation, error);
  }
  Release(at);
}

InputSet Execution::SpareInputs(size_t at) const {
  const std::vector<Operand>& operands = program_.steps[at].operation.operands;
  const size_t count = std::min<size_t>(arguments_.call().inputs.size(), 32);
  InputSet spare = 0;
  for (size_t slot = 0; slot < count; ++slot) {
    const ValueId value = operands[slot].value;
    if (value == kNone || !values[value].tensor.storage) continue;
    if (program_.slots[value].last_use == static_cast<int32_t>(at)) spare |= InputSet{1} << slot;
  }
  return spare;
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

Chain& Execution::ChainOf(const Step& step) {
  std::unique_ptr<Chain>& chain = chains_[step.chain];
  if (!chain) chain = std::make_unique<Chain>();
  return *chain;
}

// The early parts of a chain check all that they would alone, each in its turn, so that fusion
// changes no error. They only put off moving the data.
Outputs Execution::RunChained(size_t at, Plan plan) {
  const Step& step = program_.steps[at];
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
    fusions[step.chain] = fusion;
  } else if (chain.Defer(step.part, op, call, plan, step.chained_input)) {
    if (step.part == Part::kGather) chain.ResolveIndices();
    return plan.outputs;
  }

  Outputs outputs(1);
  if (fusion != Fusion::kSeparate) {
    outputs[0] =
        fusion == Fusion::kEdges ? chain.RunEdges(op, call, plan) : chain.RunBags(call, plan);
  } else {
    if (step.chained_input != kNone && chain.is_open()) {
      rows = chain.Materialize();
      chain.Close();
      arguments_.Replace(step.chained_input, rows);
    }
    outputs = RunOp(op, call, plan, SpareInputs(at));
  }
  if (step.part == Part::kReduce) chains_[step.chain].reset();
  return outputs;
}

Forecast Execution::Foresee(size_t at) {
  const Step& step = program_.steps[at];
  const Operation& operation = step.operation;
  const OpDef& op = *operation.def;
  plan_ = {};
  arguments_.Read(operation, values.data());
  const Inferred inferred = Infer(op, arguments_, plan_);
  const bool is_planned = inferred.is_complete && !op.Is(Trait::kShapeFromValues);
  const Call call = arguments_.call();
  for (size_t output = 0; output < inferred.outputs.size(); ++output) {
    values[operation.outputs[output]] = inferred.outputs[output];
  }

  Forecast forecast{.attrs = is_planned ? &call.attrs : nullptr, .reduce = plan_.reduce};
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

std::vector<Tensor> Run(Program& program, Feeds feeds) {
  std::vector<Value> values = WithFeeds(program, feeds);
  PlanList& plans = program.plans.For({values.data(), program.feed_count});
  Execution execution(program, std::move(values), &plans);
  for (size_t at = 0; at < program.steps.size(); ++at) execution.RunStep(at);

  std::vector<Tensor> outputs;
  outputs.reserve(program.outputs.size());
  for (const ValueId output : program.outputs) outputs.push_back(execution.values[output].tensor);
  program.fusions.swap(execution.fusions);
  return outputs;
}

}  // namespace strew
