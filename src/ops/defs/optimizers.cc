// One step of Adam or Adagrad. The inputs are the parameter and its state, which the outputs
// replace, then the gradient, and for `stepRows` the ids of the gradient's rows. If there are ids,
// the plan fills `index`.
//
// Each optimiser has a second op for float16 parameters. Its state ends with one more tensor,
// `master`, which is the parameter in float32.
#include <cmath>
#include <limits>

#include "core/error.h"
#include "core/threads.h"
#include "dense/map.h"
#include "indexing/addressing.h"
#include "indexing/rows.h"
#include "kernels/optimizer.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

enum Slot : size_t { kParameter, kSquares, kMean, kStep };

DType StateType(const Call& call) { return ComputeType(call[kParameter].dtype); }

bool IsAdam(const Call& call) { return call.attrs.Has(kBeta1); }
bool HasMaster(const Call& call) { return call[kParameter].dtype == DType::kFloat16; }

void PlanStep(const Call& call, Plan& plan) {
  const Tensor& parameter = call[kParameter];
  const size_t count = plan.outputs.size();
  RequireFloat(parameter.dtype, "parameter");
  const size_t master_slot = IsAdam(call) ? kStep + 1 : kSquares + 1;
  if ((count > master_slot) != HasMaster(call)) {
    Fail(Code::kDType, "the state has a master if, and only if, the parameter is float16");
  }
  for (size_t slot = 0; slot < count; ++slot) {
    if (slot != kStep) plan.shape(slot) = parameter.shape;
    if (call[slot].dtype != plan.dtype(slot) || !ShapesAgree(call[slot].shape, plan.shape(slot))) {
      Fail(Code::kShape, "the state does not fit the parameter");
    }
  }
  const Tensor& gradient = call[count];
  RequireFloat(gradient.dtype, "gradient");
  if (const Tensor* ids = call.Optional(count + 1)) {
    RequireIndices(*ids, "ids");
    AddressRows(parameter, "parameter", ids->shape, plan.index);
    Shape rows = ids->shape;
    rows.Append(parameter.shape, 1);
    RequirePickedShape(gradient, "gradient", rows);
  } else if (!ShapesAgree(gradient.shape, parameter.shape)) {
    Fail(Code::kShape, "gradient has shape {}, but the parameter has {}", gradient.shape,
         parameter.shape);
  }
}

// Adam's bias correction: 1 - beta^steps.
double BiasCorrection(double beta, uint32_t steps) {
  double power = 1;
  for (; steps != 0; steps >>= 1, beta *= beta) power *= (steps & 1) != 0 ? beta : 1;
  return 1 - power;
}

void RunStep(const Call& call, const Plan& plan, Tensor* outputs) {
  const size_t count = plan.outputs.size();
  const Tensor gradient = Cast(call[count], plan.dtype(kSquares));
  const Tensor* ids = call.Optional(count + 1);
  Groups groups;
  if (ids != nullptr) {
    const Rows rows = ResolveRows(*ids, "ids", plan.index, call.attrs.bounds());
    if (gradient.size() > 0) groups = GroupsOf(rows, plan.index.rows);
  }
  for (size_t slot = 0; slot < count; ++slot) {
    const Tensor& output = outputs[slot].Writable();
    if (output.data() != call[slot].data()) CastInto(call[slot], output);
  }

  // From here on nothing can fail, so a dry run has shown all that it can.
  if (call.attrs.Flag(kDryRun)) return;
  Update update{.dtype = gradient.dtype,
                .parameter = outputs[HasMaster(call) ? count - 1 : kParameter].data(),
                .halves = HasMaster(call) ? outputs[kParameter].data<uint16_t>() : nullptr,
                .mean = nullptr,
                .squares = outputs[kSquares].data(),
                .gradient = gradient.data(),
                .size = call.attrs.Number(kRate),
                .epsilon = call.attrs.Number(kEpsilon)};
  if (IsAdam(call)) {
    int32_t& steps = *outputs[kStep].data<int32_t>();
    if (steps < std::numeric_limits<int32_t>::max()) ++steps;
    const double beta1 = call.attrs.Number(kBeta1);
    const double beta2 = call.attrs.Number(kBeta2);
    const double root_correction = std::sqrt(BiasCorrection(beta2, steps));
    update.squares_kept = beta2;
    update.squares_share = 1 - beta2;
    update.mean_share = 1 - beta1;
    update.least_mean = LeastNormal(gradient.dtype);
    update.mean = outputs[kMean].data();
    update.shrinkage = update.size * call.attrs.Number(kWeightDecay);
    update.size *= root_correction / BiasCorrection(beta1, steps);
    // PyTorch's Adam corrects the squares before it adds epsilon, and its SparseAdam after.
    if (ids == nullptr) update.epsilon *= root_correction;
  } else {
    update.penalty = call.attrs.Number(kWeightDecay);
  }
  const uint64_t bytes_each = uint64_t{4} * SizeOf(gradient.dtype);
  if (ids == nullptr) {
    ParallelFor(gradient.size(), bytes_each,
                [&](size_t begin, size_t end) { UpdateElements(update, begin, end); });
  } else {
    ParallelFor(groups.count, bytes_each * plan.index.width, [&](size_t begin, size_t end) {
      UpdateRows(update, groups, begin, end, plan.index.width);
    });
  }
}

constexpr Input kGradient = {"gradient", Role::kUpdates};
// As kUpdates, plain numbers would take the parameter's dtype, and small ones would become 0.
constexpr Input kWideGradient = {"gradient", Role::kData};
constexpr Input kIds = {"ids", Role::kIndices, Arity::kOptional};

constexpr AttrSet kAdagradSettings = SetOf(kRate, kEpsilon);
constexpr AttrSet kAdamSettings = SetOf(kRate, kBeta1, kBeta2, kEpsilon);
constexpr AttrSet kOptions = SetOf(kBounds, kWeightDecay, kDryRun);

constexpr OpDef kOps[] = {
    {.name = "adagrad",
     .inputs = {{"parameter"}, {"sumOfSquares"}, kGradient, kIds},
     .outputs = {{"parameter", FirstInputType}, {"sumOfSquares", StateType}},
     .required = kAdagradSettings,
     .optional = kOptions,
     .traits = Traits(kInPlace, kInternal),
     .plan = PlanStep,
     .run = RunStep},
    {.name = "adagradFloat16",
     .inputs = {{"parameter"}, {"sumOfSquares"}, {"master"}, kWideGradient, kIds},
     .outputs = {{"parameter", FirstInputType}, {"sumOfSquares", StateType}, {"master", StateType}},
     .required = kAdagradSettings,
     .optional = kOptions,
     .traits = Traits(kInPlace, kInternal),
     .plan = PlanStep,
     .run = RunStep},
    {.name = "adam",
     .inputs = {{"parameter"}, {"meanSquare"}, {"mean"}, {"step"}, kGradient, kIds},
     .outputs = {{"parameter", FirstInputType},
                 {"meanSquare", StateType},
                 {"mean", StateType},
                 {"step", Int32Type}},
     .required = kAdamSettings,
     .optional = kOptions,
     .traits = Traits(kInPlace, kInternal),
     .plan = PlanStep,
     .run = RunStep},
    {.name = "adamFloat16",
     .inputs = {{"parameter"}, {"meanSquare"}, {"mean"}, {"step"}, {"master"}, kWideGradient, kIds},
     .outputs = {{"parameter", FirstInputType},
                 {"meanSquare", StateType},
                 {"mean", StateType},
                 {"step", Int32Type},
                 {"master", StateType}},
     .required = kAdamSettings,
     .optional = kOptions,
     .traits = Traits(kInPlace, kInternal),
     .plan = PlanStep,
     .run = RunStep},
};

}  // namespace

OpTable OptimizersOps() { return kOps; }

}  // namespace strew
