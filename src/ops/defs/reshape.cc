// reshape: a view under another shape. As in ONNX, -1 is inferred, and 0 copies the size of the
// input.
#include "core/error.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;

void PlanReshape(const Call& call, Plan& plan) {
  const Shape& from = call[0].shape;
  const Dims& wanted = call.attrs.List(kShape);
  Shape& shape = plan.shape() = wanted;
  // `counted` and `rest` are the old and new shapes, for comparing their element counts. An unknown
  // size that a 0 copies is on both sides, so it is set to 1 in both, and a -1 can still be
  // inferred.
  Shape counted = from;
  Shape rest = wanted;
  int inferred = -1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (wanted[axis] == -1) {
      if (inferred >= 0) Fail(Code::kShape, "shape {} has more than one -1", wanted);
      inferred = axis;
      rest[axis] = 1;
    } else if (wanted[axis] == 0 && !call.attrs.Flag(kAllowZero)) {
      if (axis >= from.rank()) {
        Fail(Code::kShape, "the 0 in shape {} copies axis {}, which x of shape {} does not have",
             wanted, axis, from);
      }
      rest[axis] = shape[axis] = from[axis];
      if (from[axis] == kUnknown) rest[axis] = counted[axis] = 1;
    } else if (wanted[axis] < 0 && wanted[axis] != kUnknown) {
      Fail(Code::kShape, "shape {} has the size {}, but only -1 may be negative", wanted,
           wanted[axis]);
    }
  }
  if (!counted.IsKnown() || !rest.IsKnown()) {
    if (inferred >= 0) shape[inferred] = kUnknown;
    return;
  }

  // The product is a double, so that a huge shape cannot overflow and happen to give the right
  // count.
  double product = 1;
  for (const int64_t size : rest) product *= static_cast<double>(size);
  const size_t count = counted.Count();
  if (inferred >= 0) {
    if (product == 0)
      Fail(Code::kShape, "the -1 in shape {} is ambiguous beside a size of 0", wanted);
    shape[inferred] = static_cast<int64_t>(static_cast<double>(count) / product);
    product *= static_cast<double>(shape[inferred]);
  }
  if (product != static_cast<double>(count)) {
    Fail(Code::kShape, "shape {} does not fit x of shape {}, which has {} elements", wanted, from,
         count);
  }
}

constexpr OpDef kOps[] = {ViewOp("reshape", PlanReshape, SetOf(kShape), SetOf(kAllowZero))};

}  // namespace

OpTable ReshapeOps() { return kOps; }

}  // namespace strew
