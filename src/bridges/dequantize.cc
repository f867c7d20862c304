#include "bridges/dequantize.h"

#include "bridges/block_tables.h"
#include "dense/elementwise.h"
#include "graph/gathered_tables.h"
#include "ops/rules.h"

namespace strew {
namespace {

using enum DType;

void RunLinearTable(const Call& call, const Plan& /*plan*/, Tensor* outputs) {
  const Tensor& out = outputs[0].Writable();
  const Tensor* zero = call.Optional(3);
  if (zero != nullptr) Combine(Binary::kSub, call[0], *zero, out);
  Combine(Binary::kMul, zero != nullptr ? out : call[0], call[1], out);
}

// Its first three inputs are those of `dequantize`, so a gather can decode rows from them. A whole
// table, such as a layer's weights, is computed from the zero points instead of the biases, since
// that rounds as the frameworks do.
constexpr OpDef kLinearTable = {.name = "dequantizeLinear",
                                .inputs = {{"codes"},
                                           {"scales"},
                                           {"biases", Role::kData, Arity::kOptional},
                                           {"zeroPoints", Role::kData, Arity::kOptional}},
                                .outputs = kResult<Float32Type>,
                                .traits = Traits(Trait::kDecodes),
                                .plan = PlanSameShape,
                                .run = RunLinearTable};

bool IsLone(const Conversion& c, ValueId id) {
  return c.value(id).HasShape() && c.value(id).tensor.size() == 1;
}

// Whether `codes` is a stored matrix of bytes, with one scale and zero point in all or for each
// row. Computed codes are not a table, and are better left to element-wise ops, which can be fused.
bool IsTable(const Conversion& c, ValueId codes, ValueId scale, ValueId zero,
             bool may_vary_by_row) {
  const Value& table = c.value(codes);
  const auto fits = [&](ValueId id) {
    const Tensor& values = c.value(id).tensor;
    return c.value(id).HasShape() && values.dtype == kFloat32 && values.rank() <= 2 &&
           (values.size() == 1 ||
            (may_vary_by_row && values.shape == Shape{table.tensor.shape[0], 1}));
  };
  return c.ProducerOf(codes) == nullptr && table.has_rank && table.tensor.rank() == 2 &&
         (c.dtype(codes) == kInt8 || c.dtype(codes) == kUint8) && fits(scale) &&
         (zero == kNone || fits(zero));
}

Conversion& StartTable(Conversion& c, ValueId codes, ValueId scale, ValueId zero) {
  if (zero == kNone) return c.Start(kLinearTable, {codes, scale});
  const ValueId biases = c.Start("neg", {c.Start("mul", {zero, scale}).Temporary()}).Temporary();
  return c.Start(kLinearTable, {codes, scale, biases, zero});
}

}  // namespace

Conversion& StartDequantize(Conversion& c, ValueId codes, ValueId scale, ValueId zero) {
  if (IsUnpacked(c, codes)) return StartDecodeBlocks(c, codes, scale, zero, {});
  if (IsTable(c, codes, scale, zero, true)) return StartTable(c, codes, scale, zero);

  // Some exporters gather the codes first. With one scale, the two ops can change places.
  if (const Operation* gather = c.ProducerOf(codes);
      gather != nullptr && GathersMatrixRows(*gather)) {
    const ValueId table = gather->operands[0].value;
    const ValueId indices = gather->operands[1].value;
    const Bounds bounds = gather->GetAttrs().bounds();
    if (bounds != Bounds::kSkip && IsUnpacked(c, table) && c.value(table).tensor.rank() == 2 &&
        IsLone(c, scale) && (zero == kNone || IsLone(c, zero))) {
      const ValueId decoded = StartDecodeBlocks(c, table, scale, zero, {}).Temporary();
      return StartLookup(c, decoded, indices, 0, bounds);
    }
    if (bounds != Bounds::kSkip && IsTable(c, table, scale, zero, false)) {
      const ValueId decoded = StartTable(c, table, scale, zero).Temporary();
      return c.Start("gather", {decoded, indices}).Set(Attr::kBounds, bounds);
    }
  }
  ValueId x = c.CastTo(codes, kFloat32);
  if (zero != kNone) x = c.Start("sub", {x, zero}).Temporary();
  return c.Start("mul", {x, scale});
}

}  // namespace strew
