// The parts of the fused gathers' gradients that other ops cannot make without holding every
// gathered row. They gather a cache-sized block of edges at a time. Plans fill `source` (through
// `from`), `index` (through `to`) and `reduce`.
#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "ops/addressing.h"
#include "ops/arithmetic.h"
#include "ops/edges.h"
#include "ops/gather_rows.h"
#include "ops/map.h"
#include "ops/op.h"
#include "ops/reduce.h"
#include "ops/rows.h"
#include "ops/scatter_rows.h"

namespace strew {
namespace {

using enum Attr;

constexpr size_t kBlockElements = 8192;

// A run of edges, and the [edges, width] tensors that belong to it.
class EdgeBlock {
 public:
  EdgeBlock(const Plan& plan, const Tensor& from, const Tensor& to, Bounds bounds)
      : plan_(plan),
        dtype_(ComputeType(plan.dtype)),
        from_(ResolveRows(from, "from", plan.source, bounds)) {
    to_ = SkipEitherEnd(from_, ResolveRows(to, "to", plan.index, bounds));
    from_ = SkipEitherEnd(to_, from_);
  }

  // Moves to the next run; after the last it gives false and starts over.
  bool Next() {
    first_ += count_;
    const size_t most = kBlockElements / std::max<size_t>(plan_.index.width, 1) + 1;
    count_ = std::min(most, to_.count - first_);
    if (count_ == 0) first_ = 0;
    return count_ > 0;
  }

  Tensor Sources(const Tensor& table) const { return Pick(table, from_, plan_.source); }
  Tensor Targets(const Tensor& table) const { return Pick(table, to_, plan_.index); }
  void PutInSources(const Tensor& values, const Tensor& table) const {
    Put(values, from_, plan_.source, Reduce::kSum, table);
  }
  void PutInTargets(const Tensor& values, Reduce reduce, const Tensor& table) const {
    Put(values, to_, plan_.index, reduce, table);
  }

  // `values` times this run's part of `weights`, which has the block's dtype or no storage.
  Tensor Weighted(const Tensor& values, const Tensor& weights) const {
    if (!weights.storage) return values;
    const Tensor column = Tensor::Allocate(dtype_, {static_cast<int64_t>(count_), 1});
    std::memcpy(column.data(), weights.data() + first_ * SizeOf(dtype_), column.bytes());
    return Combined(Binary::kMul, values, column);
  }

  // Writes the dot product of each edge's two rows to its place in `dots`.
  void StoreDots(const Tensor& a, const Tensor& b, const Tensor& dots) const {
    const Tensor sums =
        ReduceSplit(Combined(Binary::kMul, a, b), {count_, plan_.index.width, 1}, Reduce::kSum);
    const size_t size = SizeOf(dtype_);
    // A skipped edge gets 0 even if its weight is NaN.
    for (size_t edge = 0; to_.has_skips && edge < count_; ++edge) {
      if (to_.data[first_ + edge] == kSkipped) std::memset(sums.data() + edge * size, 0, size);
    }
    std::memcpy(dots.data() + first_ * size, sums.data(), count_ * size);
  }

 private:
  Rows Part(const Rows& all, Addressing& addressing) const {
    addressing.picks = count_;
    Rows part;
    part.data = all.data + first_;
    part.count = count_;
    part.has_skips = all.has_skips;
    return part;
  }

  Tensor Pick(const Tensor& table, const Rows& rows, Addressing addressing) const {
    const Tensor picked = Tensor::Allocate(
        table.dtype, {static_cast<int64_t>(count_), static_cast<int64_t>(addressing.width)});
    GatherRows(table, Part(rows, addressing), addressing, picked);
    return Cast(picked, dtype_);
  }

  void Put(const Tensor& values, const Rows& rows, Addressing addressing, Reduce reduce,
           const Tensor& table) const {
    const Rows part = Part(rows, addressing);
    ScatterRows({.source = values,
                 .addressing = addressing,
                 .to = &part,
                 .reduce = reduce,
                 .start = Start::kSelf},
                table);
  }

  const Plan& plan_;
  DType dtype_;
  Rows from_;
  Rows to_;
  size_t first_ = 0;
  size_t count_ = 0;
};

void PlanEnds(const Tensor& source, const Tensor& from, const Tensor& target, const Tensor& to,
              Plan& plan) {
  RequireIndices(from, "from");
  RequireIndices(to, "to");
  RequireFloat(plan.dtype, "a gradient");
  RequireOnePerEdge(&to, "to", from.shape);
  AddressRows(source, "x", from.shape, plan.source);
  AddressRows(target, "dy", to.shape, plan.index);
  Shape rows = source.shape;
  rows[0] = kUnknown;
  RequirePickedShape(target, "dy", rows);
}

DType EdgeDotType(const Call& call) { return Promote(call[0].dtype, call[2].dtype); }

void PlanEdgeDot(const Call& call, Plan& plan) {
  PlanEnds(call[0], call[1], call[2], call[3], plan);
  plan.shapes[0] = call[1].shape;
}

void RunEdgeDot(const Call& call, const Plan& plan, Tensor* outputs) {
  EdgeBlock block(plan, call[1], call[3], call.attrs.bounds());
  const Tensor dots = Tensor::Allocate(ComputeType(plan.dtype), plan.shapes[0]);
  while (block.Next()) block.StoreDots(block.Sources(call[0]), block.Targets(call[2]), dots);
  outputs[0] = Cast(dots, plan.dtype);
}

// Gives the gradients of x and of the weights, for reduce 'min', 'max' and 'prod'.
void PlanGatherReduceGrad(const Call& call, Plan& plan) {
  plan.reduce = ReduceOf(call.attrs, Reduce::kMax, plan.dtype);
  if (plan.reduce != Reduce::kMin && plan.reduce != Reduce::kMax && plan.reduce != Reduce::kProd) {
    Fail(Code::kArgument, "reduce must be min, max or prod");
  }
  PlanEnds(call[1], call[2], call[0], call[3], plan);
  RequireOnePerEdge(call.Optional(4), "weights", call[2].shape);
  plan.shapes[0] = call[1].shape;
  plan.shapes[1] = call[2].shape;
}

void RunGatherReduceGrad(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor& dy = call[0];
  const Tensor& x = call[1];
  const DType dtype = ComputeType(plan.dtype);
  const bool is_product = plan.reduce == Reduce::kProd;
  const Tensor weights = call.Optional(4) != nullptr ? Cast(call[4], dtype) : Tensor{};
  const Tensor zero = Filled(dtype, {}, 0);
  EdgeBlock block(plan, call[2], call[3], call.attrs.bounds());

  // The result is worked out again, since a float16 one is too coarse to find its ties by. For a
  // product, `result` leaves the zeros out and `ties` counts them.
  const Tensor result = Filled(dtype, dy.shape, IdentityOf(plan.reduce, dtype));
  const Tensor ties = Filled(dtype, dy.shape, 0);
  const auto tied = [&](const Tensor& values) {
    return Cast(Combined(Binary::kEqual, values, is_product ? zero : block.Targets(result)), dtype);
  };
  const auto factors = [&](const Tensor& values) {
    return is_product ? Combined(Binary::kAdd, values, tied(values)) : values;
  };
  while (block.Next()) {
    block.PutInTargets(factors(block.Weighted(block.Sources(x), weights)), plan.reduce, result);
  }
  while (block.Next()) {
    block.PutInTargets(tied(block.Weighted(block.Sources(x), weights)), Reduce::kSum, ties);
  }

  const Tensor each =
      is_product ? Combined(Binary::kMul, result, dy) : Tensor::Allocate(dtype, dy.shape);
  if (!is_product) Combine(Binary::kDiv, dy, ties, each);
  const Tensor dx = Filled(dtype, x.shape, 0);
  const Tensor dweights = Tensor::Allocate(dtype, plan.shapes[1]);
  while (block.Next()) {
    const Tensor rows = block.Sources(x);
    const Tensor values = block.Weighted(rows, weights);
    Tensor share = block.Targets(each);
    Tensor takes_part = tied(values);
    if (is_product) {
      Combine(Binary::kDiv, share, factors(values), share);
      takes_part = Combined(Binary::kEqual, takes_part, block.Targets(ties));
    }
    Combine(Binary::kMul, share, takes_part, share);
    block.StoreDots(share, rows, dweights);
    block.PutInSources(block.Weighted(share, weights), dx);
  }
  outputs[0] = Cast(dx, plan.dtype);
  outputs[1] = Cast(dweights, plan.dtype);
}

constexpr OpDef kOps[] = {
    {"edgeDot", "a from b to", 0, SetOf(kBounds, kDeterministic), EdgeDotType, PlanEdgeDot,
     RunEdgeDot},
    {"gatherReduceGrad", "dy x from to weights?", SetOf(kReduce), SetOf(kBounds, kDeterministic),
     FirstInputType, PlanGatherReduceGrad, RunGatherReduceGrad, 2},
};

}  // namespace

std::span<const OpDef> EdgeGradientOps() { return kOps; }

}  // namespace strew
