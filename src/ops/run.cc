#include "ops/run.h"

#include <utility>

#include "core/error.h"
#include "ops/registry.h"

namespace strew {
namespace {

bool SharesStorage(const Tensor* input, const Tensor& tensor) {
  return input != nullptr && input->storage && input->data() == tensor.data();
}

// Whether the run can write output `at` over `tensor` while it reads its inputs.
bool MayOverwrite(const OpDef& op, const Call& call, const Plan& plan, size_t at,
                  const Tensor& tensor) {
  if (!op.Is(Trait::kInPlace)) return false;
  const Tensor& output = plan.outputs[at];
  for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
    if (!SharesStorage(call.inputs[slot], tensor)) continue;
    const bool is_alike = call[slot].dtype == output.dtype && call[slot].size() == output.size();
    if (!is_alike || (slot != at && !op.Is(Trait::kElementwise))) return false;
  }
  return true;
}

void RequireFit(const Tensor& destination, const Tensor& output) {
  if (destination.dtype != output.dtype) {
    Fail(Code::kDType, "the destination has dtype {}, but the result has {}", destination.dtype,
         output.dtype);
  }
  if (!ShapesAgree(destination.shape, output.shape)) {
    Fail(Code::kShape, "the destination has shape {}, but the result has {}", destination.shape,
         output.shape);
  }
}

}  // namespace

Outputs RunOp(const OpDef& op, const Call& call, const Plan& plan, InputSet spare) {
  Outputs outputs = plan.outputs;
  for (size_t slot = 0; spare != 0; ++slot, spare >>= 1) {
    const size_t at = op.Is(Trait::kElementwise) ? 0 : slot;
    if ((spare & 1) == 0 || at >= outputs.size() || outputs[at].storage) continue;
    if (!call[slot].storage.IsShared() && MayOverwrite(op, call, plan, at, call[slot])) {
      outputs[at].storage = call[slot].storage;
      outputs[at].storage.cache().reset();
    }
  }
  op.run(call, plan, outputs.begin());
  return outputs;
}

void RunInPlace(const OpDef& op, const Call& call, std::span<Tensor* const> targets) {
  Plan plan;
  MakePlan(op, call, plan);
  for (size_t at = 0; at < targets.size(); ++at) RequireFit(*targets[at], plan.outputs[at]);
  Outputs outputs = RunOp(op, call, plan, (InputSet{1} << targets.size()) - 1);
  for (size_t at = 0; at < targets.size(); ++at) *targets[at] = std::move(outputs[at]);
}

Tensor Invoke(const char* name, std::initializer_list<const Tensor*> inputs, const Attrs& attrs) {
  const OpDef& op = *FindOp(name);
  const Call call{{inputs.begin(), inputs.size()}, attrs};
  Plan plan;
  MakePlan(op, call, plan);
  return std::move(RunOp(op, call, plan)[0]);
}

}  // namespace strew
