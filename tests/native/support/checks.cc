#include "support/checks.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/heap.h"

namespace strew::test {
namespace {

constexpr size_t kMostElementsToRun = size_t{1} << 17;
constexpr uint64_t kMostBytesToRun = uint64_t{32} << 20;

bool IsNanAt(const Tensor& tensor, size_t i) {
  if (tensor.dtype == DType::kFloat16) return (tensor.data<uint16_t>()[i] & 0x7FFF) > 0x7C00;
  if (tensor.dtype == DType::kFloat32) return std::isnan(tensor.data<float>()[i]);
  return tensor.dtype == DType::kFloat64 && std::isnan(tensor.data<double>()[i]);
}

// A buffer's read slack is part of its allocation, so the sanitizer cannot see writes to it.
void RequireCleanSlack(const Tensor& tensor) {
  const uint8_t* slack = tensor.data() + tensor.storage.bytes();
  Require(std::memcmp(slack, slack + 1, kReadSlack - 1) == 0, "nothing is written past a tensor");
}

void RequirePlanned(const Tensor& output, const Plan& plan, size_t slot) {
  Require(output.dtype == plan.dtype(slot) && output.shape.IsKnown() &&
              ShapesAgree(output.shape, plan.shape(slot)),
          "the run keeps the plan");
  Require(output.storage && output.storage.bytes() >= output.bytes(), "an output has its storage");
  RequireCleanSlack(output);
  if (output.dtype != DType::kBool) return;
  Require(std::all_of(output.data(), output.data() + output.size(), [](int x) { return x <= 1; }),
          "a bool is 0 or 1");
}

std::optional<Plan> PlanOf(const Case& drawn) {
  const auto inputs = drawn.Inputs();
  Plan plan;
  if (ErrorOf([&] { MakePlan(*drawn.op, {inputs, drawn.attrs}, plan); })) return std::nullopt;
  return plan;
}

bool IsSmall(const Case& drawn, const Plan& plan) {
  const auto is_small = [](const Shape& shape) { return shape.Count() <= kMostElementsToRun; };
  return std::ranges::all_of(plan.outputs, is_small, &Tensor::shape) &&
         std::ranges::all_of(drawn.operands, [&](const std::optional<Argument>& operand) {
           return !operand || is_small(operand->tensor.shape);
         });
}

bool CheckDrawnCall(Case& drawn, Choices& choose) {
  const std::optional<Plan> plan = CheckPlan(drawn, choose);
  if (!plan || !IsSmall(drawn, *plan)) return false;
  Populate(drawn, choose, choose.OneIn(4));
  return CheckRun(drawn);
}

}  // namespace

void Require(bool holds, const char* promise) {
  if (!holds) throw Violation(Format("broken promise: {}", promise));
}

void RequireClear(const Error& error) {
  Require(error.code >= Code::kShape && error.code <= Code::kGraph, "an error has a code");
  Require(!error.message.empty() && std::string_view(error.message).find("{}") == std::string::npos,
          "an error has a whole message");
}

LeakCheck::LeakCheck() {
  BufferCache::ShedAll();
  AllOps();  // Its list is allocated on first use, and kept.
  allocations_ = LiveAllocations();
  bytes_ = BytesInUse();
}

void LeakCheck::RequireNone() const {
  BufferCache::ShedAll();
  Require(LiveAllocations() == allocations_ && BytesInUse() == bytes_, "nothing leaks");
}

Outputs Run(const OpDef& op, const Call& call) {
  Plan plan;
  MakePlan(op, call, plan);
  return RunOp(op, call, plan);
}

Outputs Run(const Case& drawn) { return Run(*drawn.op, {drawn.Inputs(), drawn.attrs}); }

bool AreSame(const Tensor& a, const Tensor& b) {
  if (!a.storage || !b.storage) return !a.storage && !b.storage;
  if (a.dtype != b.dtype || a.shape != b.shape) return false;
  if (std::memcmp(a.data(), b.data(), a.bytes()) == 0) return true;
  const size_t size = SizeOf(a.dtype);
  for (size_t i = 0, count = a.size(); i < count; ++i) {
    const bool is_same = std::memcmp(a.data() + i * size, b.data() + i * size, size) == 0;
    if (!is_same && !(IsNanAt(a, i) && IsNanAt(b, i))) return false;
  }
  return true;
}

bool AreSame(const Outputs& a, const Outputs& b) {
  return std::ranges::equal(a, b, [](const Tensor& x, const Tensor& y) { return AreSame(x, y); });
}

Case DeepCopy(const Case& drawn) {
  Case copy = drawn;
  for (auto& operand : copy.operands) {
    if (!operand) continue;
    const Tensor source = operand->tensor;
    operand->tensor = Tensor::Allocate(source.dtype, source.shape);
    std::memcpy(operand->tensor.data(), source.data(), source.bytes());
  }
  return copy;
}

void RequireSameInputs(const Case& drawn, const Case& original) {
  for (size_t slot = 0; slot < drawn.operands.size(); ++slot) {
    if (!drawn.operands[slot]) continue;
    const Tensor& input = drawn.operands[slot]->tensor;
    Require(AreSame(input, original.operands[slot]->tensor), "inputs stay as they were");
    RequireCleanSlack(input);
  }
}

std::optional<Plan> CheckPlan(const Case& drawn, Choices& choose) {
  const std::optional<Plan> plan = PlanOf(drawn);
  Case vague = drawn;
  for (auto& operand : vague.operands) {
    for (int axis = 0; operand && axis < operand->tensor.rank(); ++axis) {
      if (choose.OneIn(3)) operand->tensor.shape[axis] = kUnknown;
    }
  }
  const std::optional<Plan> vague_plan = PlanOf(vague);
  for (size_t slot = 0; plan && slot < plan->outputs.size(); ++slot) {
    Require(plan->shape(slot).IsKnown() || drawn.op->Is(Trait::kShapeFromValues),
            "known inputs give known outputs");
    Require(!vague_plan || vague_plan->has_open_rank ||
                ShapesAgree(vague_plan->shape(slot), plan->shape(slot)),
            "unknown sizes do not change known ones");
  }
  return plan;
}

bool CheckRun(const Case& drawn) {
  const std::optional<Plan> plan = PlanOf(drawn);
  if (!plan) return false;
  // The copy's slack differs from the original's, so a result that depends on it shows.
  SetFreshByte(0xFF);
  const Case copy = DeepCopy(drawn);
  Outputs first;
  const std::optional<Error> first_error = ErrorOf([&] { first = Run(copy); });
  for (const uint8_t byte : {0x7F, 0x01, 0x00}) {
    SetFreshByte(byte);
    Outputs outputs;
    const std::optional<Error> error = ErrorOf([&] { outputs = Run(drawn); });
    if ((error && error->code == Code::kMemory) ||
        (first_error && first_error->code == Code::kMemory))
      continue;
    Require(error.has_value() == first_error.has_value() &&
                (!error || error->message == first_error->message),
            "a call fails the same way every time");
    if (error) continue;
    for (size_t slot = 0; slot < outputs.size(); ++slot) RequirePlanned(outputs[slot], *plan, slot);
    Require(AreSame(outputs, first), "a call gives the same bits every time");
  }
  RequireSameInputs(drawn, copy);
  return !first_error;
}

bool CheckDrawnCall(const OpDef& op, Choices& choose, int damages) {
  const LeakCheck leaks;
  // A small call may still ask for a huge scratch table.
  const MemoryLimit limit(kMostBytesToRun);
  bool has_run = false;
  {
    Case drawn = DrawCase(op, choose, choose.Among({40, 200, 1500, 9000}));
    while (damages-- > 0) Damage(drawn, choose);
    try {
      has_run = CheckDrawnCall(drawn, choose);
    } catch (const Violation& violation) {
      throw Violation(Format("{}, in {}", violation.what(), drawn.Describe()));
    }
  }
  leaks.RequireNone();
  return has_run;
}

}  // namespace strew::test
