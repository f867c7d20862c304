// sort, argsort and topk. Plans fill `split`.
#include "core/error.h"
#include "core/threads.h"
#include "dense/strided.h"
#include "kernels/row_order.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

void PlanTopk(const Call& call, Plan& plan) {
  PlanAlongAxis(call, plan);
  const int axis = AxisOrLast(call);
  const int64_t k = call.attrs.Integer(kK);
  int64_t& size = plan.shape()[axis];
  if (k < 0) Fail(Code::kArgument, "k is {}, but must be at least 0", k);
  if (size != kUnknown && k > size) {
    Fail(Code::kShape, "k is {}, but axis {} of shape {} has only {}", k, axis, plan.shape(), size);
  }
  size = k;
  plan.shape(1) = plan.shape();
}

// Fills `values` and `indices`, either of which may be null.
void RunOrder(const Call& call, const Plan& plan, bool descending, Tensor* values,
              Tensor* indices) {
  uint8_t* values_out = values != nullptr ? values->Writable().data() : nullptr;
  uint32_t* indices_out = indices != nullptr ? indices->Writable().data<uint32_t>() : nullptr;
  if (plan.shape().Count() == 0) return;
  const auto [outer, length, inner] = plan.split;
  const size_t rows = outer * inner;
  // The kernels sort contiguous rows, so the axis is moved to the end, and afterwards back.
  const Tensor x = SwapAxes(call[0], outer, length, inner, 1);
  const size_t size = SizeOf(x.dtype);
  const RowOrder order{x.dtype, length, plan.shape().Count() / rows, descending,
                       IdentityOf(descending ? Reduce::kMax : Reduce::kMin, x.dtype)};

  // Each thread sorts its own rows. With fewer rows than threads, all threads work on each row.
  const auto threads = static_cast<size_t>(ThreadCount());
  const uint64_t scratch_bytes = ScratchBytesFor(order);
  const uint64_t work = x.bytes() + rows * scratch_bytes;
  const size_t tasks = rows >= threads && IsWorthSplitting(work) ? threads : 1;
  const Buffer scratch = Buffer::Allocate(tasks * scratch_bytes);
  ParallelFor(tasks, work, [&](uint64_t task, size_t /*end*/) {
    const auto first = static_cast<size_t>(rows * task / tasks);
    const auto end = static_cast<size_t>(rows * (task + 1) / tasks);
    OrderRows(order, x.data() + first * length * size, end - first,
              scratch.data() + task * scratch_bytes, tasks == 1,
              values != nullptr ? values_out + first * order.kept * size : nullptr,
              indices != nullptr ? indices_out + first * order.kept : nullptr);
  });
  for (Tensor* output : {values, indices}) {
    if (output != nullptr) output->storage = SwapAxes(*output, outer, inner, order.kept, 1).storage;
  }
}

void RunSort(const Call& call, const Plan& plan, Tensor* outputs) {
  RunOrder(call, plan, call.attrs.Flag(kDescending), outputs, nullptr);
}

void RunArgsort(const Call& call, const Plan& plan, Tensor* outputs) {
  RunOrder(call, plan, call.attrs.Flag(kDescending), nullptr, outputs);
}

void RunTopk(const Call& call, const Plan& plan, Tensor* outputs) {
  RunOrder(call, plan, call.attrs.Flag(kLargest, true), &outputs[0], &outputs[1]);
}

constexpr OpDef kOps[] = {
    {.name = "sort",
     .inputs = kOnlyX,
     .outputs = kResult<FirstInputType>,
     .optional = SetOf(kAxis, kDescending),
     .traits = Traits(kRowWise),
     .plan = PlanAlongAxis,
     .run = RunSort},
    {.name = "argsort",
     .inputs = {{"x", Role::kExact}},
     .outputs = kResult<Int32Type>,
     .optional = SetOf(kAxis, kDescending),
     .traits = Traits(kRowWise),
     .plan = PlanAlongAxis,
     .run = RunArgsort},
    {.name = "topk",
     .inputs = kOnlyX,
     .outputs = {{"values", FirstInputType}, {"indices", Int32Type}},
     .required = SetOf(kK),
     .optional = SetOf(kAxis, kLargest),
     .traits = Traits(kRowWise),
     .plan = PlanTopk,
     .run = RunTopk},
};

}  // namespace

OpTable SortOps() { return kOps; }

}  // namespace strew
