// matmul. The "depth" is the axis that is summed over.
//
// Its plan fills `split` with [rows, depth, columns]. `walks[0]` goes over the batch axes, and its
// strides count whole matrices, not elements.
#include "kernels/matmul.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/threads.h"
#include "dense/cotangent.h"
#include "dense/elementwise.h"
#include "dense/exact_totals.h"
#include "dense/map.h"
#include "indexing/index_cache.h"
#include "kernels/totals.h"
#include "ops/integer_totals.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "regions/columns.h"

namespace strew {
namespace {

using enum Attr;
using enum Trait;

struct Matrices {
  Shape batch;
  int64_t free = 1;  // The size of the axis that is not summed over; 1 for a vector.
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

DType MatmulType(const Call& call) { return TotalType(call, PromotedType(call)); }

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

void Multiply(const Call& call, const Plan& plan, Tensor& output, OverflowWatch* watch) {
  size_t rows = plan.split.outer;
  const size_t depth = plan.split.length;
  size_t columns = plan.split.inner;
  const size_t count = plan.shape().Count();
  if (depth == 0 || count == 0) return Fill(output.Writable(), 0);
  if (watch != nullptr &&
      !HoldsSum(plan.dtype(), depth, CachedMagnitudeBits(call[0]) + CachedMagnitudeBits(call[1]))) {
    return watch->Report(false);
  }
  const DType dtype = WideComputeType(plan.dtype());
  const size_t size = SizeOf(dtype);
  const Tensor product =
      dtype == plan.dtype() ? output.Writable() : Tensor::Allocate(dtype, plan.shape());
  bool flip_a = call.attrs.Flag(kTransposeA);
  const bool flip_b = call.attrs.Flag(kTransposeB);

  Walk batches = plan.walks[0];
  if (!flip_a && batches.rank == 1 && batches.strides[1][0] == 0) {
    // Every batch uses the same b, so the batches of a can be multiplied as one tall matrix.
    rows *= std::exchange(batches.dims[0], 1);
  }
  // The float32 kernel has a fast path for a matrix times a vector. To use it for a vector times a
  // matrix, swap the operands and transpose the matrix. `left` is the slot that then comes first.
  const int left = dtype == DType::kFloat32 && rows == 1 && columns > 1 ? 1 : 0;
  if (left == 1) {
    std::swap(rows, columns);
    flip_a = !flip_b;
  }
  const Tensor& a = call[left];
  const Tensor& b = call[1 - left];
  const MatmulKernel kernel = MatmulKernelFor(dtype);
  // Threads share the output in bands of this many rows.
  const size_t band = flip_a && columns == 1 ? tuning::kLeastRowBytesToSplit / size : kMatmulBand;
  const size_t bands = (rows - 1) / band + 1;
  const size_t batch_count = batches.Count();

  // A very deep float32 product is cut into parts along the depth, and the parts are added up in
  // float64 to stay accurate. If the output is small, threads compute several parts at once.
  const size_t part_depth =
      std::min(depth, dtype == DType::kFloat32 ? kDeepestFloatProduct : depth);
  const size_t parts = (depth - 1) / part_depth + 1;
  const size_t at_once = std::clamp<size_t>(tuning::kMostPartialElements / count, 1, parts);
  const Buffer partials =
      at_once > 1 ? Buffer::Of<float>(uint64_t{at_once} * count) : product.storage;
  const Tensor totals = parts > 1 ? Filled(DType::kFloat64, product.shape, 0) : Tensor();
  size_t first_part = 0;
  const auto multiply_bands = [&](size_t begin, size_t end) {
    WalkCursor cursor(batches, batches.rank, begin / bands % batch_count);
    for (; begin < end; cursor.Advance()) {
      const size_t matrix = begin / bands;
      const size_t done = (first_part + matrix / batch_count) * part_depth;
      const size_t stop = std::min(end, (matrix + 1) * bands);
      const size_t first = (begin - matrix * bands) * band;
      const size_t last = std::min(rows, (stop - matrix * bands) * band);
      const size_t a_start = cursor.offset(left) * depth * rows +
                             (flip_a ? first + done * rows : first * depth + done);
      const size_t b_start =
          cursor.offset(1 - left) * depth * columns + done * (flip_b ? 1 : columns);
      kernel({.out = partials.data() + (matrix * rows + first) * columns * size,
              .dtype = dtype,
              .a = {a.data() + a_start * SizeOf(a.dtype), flip_a ? 1 : depth, flip_a ? rows : 1,
                    a.dtype},
              .b = {b.data() + b_start * SizeOf(b.dtype), flip_b ? 1 : columns, flip_b ? depth : 1,
                    b.dtype},
              .rows = last - first,
              .depth = std::min(part_depth, depth - done),
              .columns = columns,
              .all_rows = rows});
      begin = stop;
    }
  };
  for (; first_part < parts; first_part += at_once) {
    const size_t taken = std::min(at_once, parts - first_part);
    ParallelFor(taken * batch_count * bands,
                uint64_t{std::min(band, rows)} * part_depth * std::max(columns, size),
                multiply_bands, tuning::kMatmulTasksPerThread);
    for (size_t part = 0; parts > 1 && part < taken; ++part) {
      MoveToTotals(partials.data<float>() + part * count, totals.data<double>(), count);
    }
  }
  if (parts > 1) CastInto(totals, product);
  output = Cast(product, plan.dtype());
}

// Repairs a product that is part of a gradient, where a cotangent of 0 times an infinity or NaN
// must give 0. The plain product can be wrong only if both the other operand and the result hold
// something that is not finite. So the smaller of those two is checked first, which nearly always
// settles it.
void DropZeroCotangents(const Call& call, const Plan& plan, Tensor& output) {
  const size_t slot = call.attrs.cotangent() == Cotangent::kFirst ? 0 : 1;
  const Tensor& other = call[1 - slot];
  const bool is_smaller = other.size() < output.size();
  if (IsFinite(is_smaller ? other : output) || IsFinite(is_smaller ? output : other)) return;
  const auto multiply = [&](const Tensor& cotangent, const Tensor& x) {
    const Tensor* const inputs[] = {slot == 0 ? &cotangent : &x, slot == 0 ? &x : &cotangent};
    Tensor product = plan.outputs[0];
    Multiply({inputs, call.attrs}, plan, product, nullptr);
    return product;
  };
  const DType dtype = ComputeType(plan.dtype());
  output = GradSumOfProducts(Cast(call[slot], dtype), Cast(other, dtype), multiply);
}

void RunMatmul(const Call& call, const Plan& plan, Tensor* outputs) {
  RunTotals(Multiply, {PromotedType(call), plan.split.length, 0, 1}, call, plan, outputs[0]);
  if (call.attrs.cotangent() != Cotangent::kNone) DropZeroCotangents(call, plan, outputs[0]);
}

// Only for many products of tiny matrices, as when points are transformed. The result is a sum over
// the depth, of a column of `a` times a row of `b`.
InstructionId MatmulFormula(const Call& call, const Plan& plan, Formula& formula) {
  constexpr size_t kLongestSide = 4;
  const size_t depth = plan.split.length;
  const size_t columns = plan.split.inner;
  // With a single b, each row of a is a product of its own.
  const bool shares_b = call[1].size() == depth * columns;
  const size_t rows = shares_b ? 1 : plan.split.outer;
  const size_t products = plan.shape().Count() / (rows * columns);
  const DType dtype = plan.dtype();
  if ((dtype != DType::kFloat32 && dtype != DType::kFloat64) || products < kLeastNarrowRows ||
      std::max({rows, depth, columns}) > kLongestSide || call.attrs.Flag(kTransposeA) ||
      call.attrs.cotangent() != Cotangent::kNone || call[0].size() != products * rows * depth ||
      (!shares_b && call[1].size() != products * depth * columns)) {
    return kNoInstruction;
  }
  const InstructionId a = formula.Cast(formula.ByRows(0), dtype);
  const InstructionId b = formula.Cast(shares_b ? formula.Whole(1) : formula.ByRows(1), dtype);
  // Gives every row of a the `width` elements that x has for its product.
  const auto for_each_row = [&](InstructionId x, size_t width) {
    if (!shares_b) return rows > 1 ? formula.Repeat(x, {products, rows, width}) : x;
    Instruction tile{Opcode::kTile, dtype, products * width, products};
    tile.operands[0] = x;
    return formula.Add(tile);
  };
  if (columns == 1) {
    const InstructionId terms = formula.Combine(Binary::kMul, a, for_each_row(b, depth), dtype);
    return formula.ReduceRows(terms, {products * rows, depth, 1}, Reduce::kSum);
  }
  InstructionId sum = kNoInstruction;
  for (size_t at = 0; at < depth; ++at) {
    const ColumnRange column{at, 1, depth};
    const ColumnRange row{at * columns, columns, depth * columns};
    const InstructionId left =
        formula.Repeat(TakeColumns(formula, a, column), {products * rows, columns, 1});
    const InstructionId right =
        for_each_row(TakeColumns(formula, b, call.attrs.Flag(kTransposeB) ? column : row), columns);
    const InstructionId term = formula.Combine(Binary::kMul, left, right, dtype);
    sum = at == 0 ? term : formula.Combine(Binary::kAdd, sum, term, dtype);
  }
  return sum;
}

constexpr OpDef kOps[] = {
    {.name = "matmul",
     .inputs = {{"a", Role::kOperand}, {"b", Role::kOperand}},
     .outputs = kResult<MatmulType>,
     .optional = SetOf(kDType, kTransposeA, kTransposeB, kCotangent),
     .traits = Traits(kMatrixProduct),
     .plan = PlanMatmul,
     .run = RunMatmul,
     .formula = MatmulFormula},
};

}  // namespace

OpTable MatmulOps() { return kOps; }

}  // namespace strew
