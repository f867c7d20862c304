// The matrix product. Its plan fills `split` with [rows, depth, columns], and `walks[0]` with the
// batch axes, along which operands 0 and 1 count whole matrices.
#include "kernels/matmul.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/threads.h"
#include "dense/elementwise.h"
#include "dense/map.h"
#include "ops/op.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

struct Matrices {
  Shape batch;
  int64_t free = 1;  // The axis that is not summed over; a vector has none.
  int64_t depth;
};

Matrices MatricesOf(const Shape& shape, bool depth_is_last) {
  const int rank = shape.rank();
  Matrices matrices{.batch = {}, .depth = shape[rank - 1]};
  if (rank == 1) return matrices;
  matrices.batch.Append(shape, 0, rank - 2);
  matrices.free = shape[rank - 2];
  if (!depth_is_last) std::swap(matrices.free, matrices.depth);
  return matrices;
}

void PlanMatmul(const Call& call, Plan& plan) {
  const Shape& left = call[0].shape;
  const Shape& right = call[1].shape;
  if (left.rank() == 0 || right.rank() == 0) {
    Fail(Code::kShape, "shapes {} and {} must each have an axis; use mul for a scalar", left,
         right);
  }
  const Matrices a = MatricesOf(left, !call.attrs.Flag(kTransposeA));
  const Matrices b = MatricesOf(right, call.attrs.Flag(kTransposeB));
  if (!SizesAgree(a.depth, b.depth)) {
    Fail(Code::kShape,
         "shapes {} and {} do not multiply: the columns of a must match the rows of b", left,
         right);
  }
  Shape& shape = plan.shape() = Broadcast(a.batch, b.batch);
  Walk& walk = plan.walks[0] = Walk::Over(shape);
  walk.Follow(0, a.batch);
  walk.Follow(1, b.batch);
  walk.Merge();
  if (left.rank() > 1) shape.Append(a.free);
  if (right.rank() > 1) shape.Append(b.free);
  plan.split = {static_cast<uint32_t>(a.free), static_cast<uint32_t>(a.depth),
                static_cast<uint32_t>(b.free)};
}

void RunMatmul(const Call& call, const Plan& plan, Tensor* outputs) {
  size_t rows = plan.split.outer;
  const size_t depth = plan.split.length;
  const size_t columns = plan.split.inner;
  if (depth == 0 || plan.shape().Count() == 0) return Fill(outputs[0].Writable(), 0);
  const DType dtype = WideComputeType(plan.dtype());
  const size_t size = SizeOf(dtype);
  const Tensor a = Cast(call[0], dtype);
  const Tensor b = Cast(call[1], dtype);
  const Tensor product =
      dtype == plan.dtype() ? outputs[0].Writable() : Tensor::Allocate(dtype, plan.shape());
  const bool flip_a = call.attrs.Flag(kTransposeA);
  const bool flip_b = call.attrs.Flag(kTransposeB);

  Walk batches = plan.walks[0];
  if (!flip_a && batches.rank == 1 && batches.strides[1][0] == 0) {
    rows *= std::exchange(batches.dims[0], 1);  // Against one b, the batches are one tall matrix.
  }
  const MatmulKernel kernel = MatmulKernelFor(dtype);
  const size_t bands = (rows - 1) / kMatmulBand + 1;
  const size_t most_depth = dtype == DType::kFloat32 ? kDeepestFloatProduct : depth;
  size_t done = 0;
  const auto multiply_bands = [&](size_t begin, size_t end) {
    WalkCursor cursor(batches, batches.rank, begin / bands);
    for (; begin < end; cursor.Advance()) {
      const size_t batch = begin / bands;
      const size_t stop = std::min(end, (batch + 1) * bands);
      const size_t first = (begin - batch * bands) * kMatmulBand;
      const size_t last = std::min(rows, (stop - batch * bands) * kMatmulBand);
      const size_t a_start =
          cursor.offset(0) * rows * depth + (flip_a ? first + done * rows : first * depth + done);
      const size_t b_start = cursor.offset(1) * depth * columns + done * (flip_b ? 1 : columns);
      kernel({.out = product.data() + (batch * rows + first) * columns * size,
              .a = {a.data() + a_start * size, flip_a ? 1 : depth, flip_a ? rows : 1},
              .b = {b.data() + b_start * size, flip_b ? 1 : columns, flip_b ? depth : 1},
              .rows = last - first,
              .depth = std::min(most_depth, depth - done),
              .columns = columns});
      begin = stop;
    }
  };
  // A deeper product goes in parts, whose totals are float64.
  const Tensor totals = depth > most_depth ? Filled(DType::kFloat64, product.shape, 0) : Tensor();
  for (; done < depth; done += std::min(most_depth, depth - done)) {
    ParallelFor(batches.Count() * bands,
                uint64_t{kMatmulBand} * std::min(most_depth, depth) * columns, multiply_bands,
                tuning::kMatmulTasksPerThread);
    if (totals.storage) Combine(Binary::kAdd, totals, product, totals);
  }
  if (totals.storage) CastInto(totals, product);
  outputs[0] = Cast(product, plan.dtype());
}

constexpr OpDef kOps[] = {
    {.name = "matmul",
     .inputs = {{"a"}, {"b"}},
     .outputs = kResult<PromotedType>,
     .optional = SetOf(kTransposeA, kTransposeB),
     .traits = Traits(kMatrixProduct),
     .plan = PlanMatmul,
     .run = RunMatmul},
};

}  // namespace

OpTable MatmulOps() { return kOps; }

}  // namespace strew
