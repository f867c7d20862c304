// dequantize: the float32 values of a quantised table. With `indices` it decodes only those rows,
// which is how `gather` reads such a table; the plan then fills `index`.
#include "core/threads.h"
#include "indexing/addressing.h"
#include "indexing/rows.h"
#include "ops/op.h"
#include "ops/rules.h"
#include "ops/tables.h"

namespace strew {
namespace {

constexpr TableSlots kTable{0, 1};
constexpr size_t kIndicesSlot = 3;

DType DequantizeType(const Call& call) {
  if (const Tensor* indices = call.Optional(kIndicesSlot)) RequireIndices(*indices, "indices");
  SkipFillOf(call.attrs, DType::kFloat32);
  return TableType(call, kTable);
}

void PlanDequantize(const Call& call, Plan& plan) {
  plan.shape() = TableShape(call, kTable);
  if (const Tensor* indices = call.Optional(kIndicesSlot))
    plan.shape() = AddressAxis(plan.shape(), indices->shape, 0, 0, plan.index);
}

void RunDequantize(const Call& call, const Plan& plan, Tensor* outputs) {
  const Tensor* indices = call.Optional(kIndicesSlot);
  const Rows rows = indices != nullptr
                        ? ResolveRows(*indices, "indices", plan.index, call.attrs.bounds())
                        : Rows();
  const CodedRows table = CodesOf(call, kTable);
  const Tensor& out = outputs[0].Writable();
  const Element fill = SkipFillOf(call.attrs, out.dtype);
  ParallelFor(out.shape.Count(0, out.rank() - 1), uint64_t{table.width} * sizeof(float),
              [&](size_t begin, size_t end) {
                DecodeRows(table, indices != nullptr ? rows.data + begin : nullptr, begin,
                           end - begin, out.data<float>() + begin * table.width, fill);
              });
}

InstructionId DequantizeFormula(const Call& call, const Plan& plan, Formula& formula) {
  if (call.Optional(kIndicesSlot) == nullptr) return kNoInstruction;
  Instruction decode{
      Opcode::kDecode,
      DType::kFloat32,
      plan.shape().Count(),
      plan.index.picks,
      {formula.Whole(0), formula.Resolve(kIndicesSlot, plan.index, call.attrs.bounds()),
       formula.Whole(1), call.Optional(2) != nullptr ? formula.Whole(2) : kNoInstruction}};
  decode.coding = CodingOf(call, kTable);
  decode.fill = SkipFillOf(call.attrs, decode.dtype);
  return formula.Add(decode);
}

constexpr OpDef kOps[] = {
    {.name = "dequantize",
     .inputs = {{"codes"}, {"scales"}, kBiasesInput, {"indices", Role::kIndices, Arity::kOptional}},
     .outputs = kResult<DequantizeType>,
     .optional = SetOf(Attr::kBits, Attr::kBounds, Attr::kFill, Attr::kFillRemainder),
     .traits = Traits(Trait::kDecodes),
     .plan = PlanDequantize,
     .run = RunDequantize,
     .formula = DequantizeFormula},
};

}  // namespace

OpTable DequantizeOps() { return kOps; }

}  // namespace strew
