// Ops whose input gives only a shape, a dtype and a device. Gradients are built from them.
#include "ops/fill.h"

#include <cmath>
#include <limits>

#include "core/error.h"
#include "core/threads.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "ops/op.h"

namespace strew {
namespace {

using enum Attr;

DType FullLikeType(const Call& call) { return call.attrs.Choice(kDType, call[0].dtype); }

void PlanLike(const Call& call, Plan& plan) {
  FillOf(call.attrs, plan.dtype);
  plan.shapes[0] = call.attrs.Has(kShape) ? call.attrs.List(kShape) : call[0].shape;
}

void RunFullLike(const Call& call, const Plan& plan, Tensor* outputs) {
  outputs[0] = Filled(plan.dtype, plan.shapes[0], FillOf(call.attrs, plan.dtype));
}

DType PositionsType(const Call& /*call*/) { return DType::kInt32; }

void RunPositions(const Call& /*call*/, const Plan& plan, Tensor* outputs) {
  outputs[0] = AllocateOutput(plan);
  FillPositions(outputs[0].data<uint32_t>(), outputs[0].size());
}

constexpr OpDef kOps[] = {
    {"fullLike", "x", 0, SetOf(kFill, kFillRemainder, kShape, kDType), FullLikeType, PlanLike,
     RunFullLike},
    {"positions", "x", 0, 0, PositionsType, PlanLike, RunPositions},
};

}  // namespace

Element ElementOf(double value, DType dtype) {
  const double source[kReadSlack / sizeof(double)] = {value};
  Element element = 0;
  CastElements(source, DType::kFloat64, &element, dtype, 1);
  return element;
}

Element FillOf(const Attrs& attrs, DType dtype) {
  if (!attrs.Has(kFill)) return 0;
  const double value = attrs.Number(kFill);
  if (!IsInteger(dtype)) return ElementOf(value, dtype);

  const double remainder = attrs.Number(kFillRemainder);
  const double half = static_cast<double>(uint64_t{1} << (8 * SizeOf(dtype) - 1));
  const double least = IsSignedInteger(dtype) ? -half : 0;
  const double limit = least + 2 * half;
  const bool fits = (value > least || (value == least && remainder >= 0)) &&
                    (value < limit || (value == limit && remainder < 0));
  if (!fits || value != std::floor(value) || !(std::abs(remainder) <= 2048)) {
    Fail(Code::kDType, "fill must be an integer that {} can hold", dtype);
  }
  // At the limit the conversion saturates, one short of it.
  return ElementOf(value, dtype) + (value == limit ? 1 : 0) +
         static_cast<Element>(static_cast<int64_t>(remainder));
}

Element IdentityOf(Reduce reduce, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (reduce) {
    case Reduce::kProd:
      return ElementOf(1, dtype);
    case Reduce::kMin:
      return ElementOf(kInfinity, dtype);
    case Reduce::kMax:
      return dtype == DType::kBool ? 0 : ElementOf(-kInfinity, dtype);
    default:
      return 0;
  }
}

void Fill(const Tensor& tensor, Element value) {
  const size_t size = SizeOf(tensor.dtype);
  // A smaller tensor is better left in the cache of the thread that goes on to use it.
  const bool splits = tensor.bytes() >= size_t{32} << 20;
  ParallelFor(tensor.size(), splits ? size : 0, [&](size_t begin, size_t end) {
    FillElements(tensor.data() + begin * size, value, size, end - begin);
  });
}

Tensor Filled(DType dtype, const Shape& shape, Element value) {
  Tensor tensor = Tensor::Allocate(dtype, shape);
  Fill(tensor, value);
  return tensor;
}

std::span<const OpDef> FillOps() { return kOps; }

}  // namespace strew
