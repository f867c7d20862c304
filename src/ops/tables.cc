#include "ops/tables.h"

#include "core/error.h"
#include "indexing/addressing.h"

namespace strew {
namespace {

bool IsQuantised(const Call& call, TableSlots slots) {
  return call.Optional(slots.scales) != nullptr;
}

bool IsPacked(const Call& call, TableSlots slots) { return call.attrs.Integer(slots.bits) == 4; }

}  // namespace

DType TableType(const Call& call, TableSlots slots) {
  const DType dtype = call[slots.table].dtype;
  if (!IsQuantised(call, slots)) {
    if (call.Optional(slots.scales + 1) == nullptr && !call.attrs.Has(slots.bits)) return dtype;
    Fail(Code::kArgument, "a quantised table needs scales");
  }
  const int64_t bits = call.attrs.Integer(slots.bits, 8);
  if (bits != 8 && bits != 4) Fail(Code::kArgument, "bits is {}, but must be 8 or 4", bits);
  if (dtype != DType::kUint8 && (bits == 4 || dtype != DType::kInt8)) {
    Fail(Code::kDType, "codes has dtype {}, but needs uint8, or with 8 bits int8", dtype);
  }
  return DType::kFloat32;
}

Shape TableShape(const Call& call, TableSlots slots) {
  Shape shape = call[slots.table].shape;
  if (!IsQuantised(call, slots)) return shape;
  if (shape.rank() != 2) Fail(Code::kShape, "codes has shape {}, but needs two axes", shape);
  for (const int slot : {0, 1}) {
    const Tensor* values = call.Optional(slots.scales + slot);
    if (values == nullptr || !values->shape.IsKnown() || values->size() == 1) continue;
    if (!SizesAgree(values->shape[0], shape[0]) || values->shape.Count(1) != 1) {
      Fail(Code::kShape, "{} has shape {}, but needs one value, or one for each row of {}",
           slot == 0 ? "scales" : "biases", values->shape, shape);
    }
  }
  if (IsPacked(call, slots) && shape[1] != kUnknown) shape[1] *= 2;
  CheckShape(shape);
  return shape;
}

Coding CodingOf(const Call& call, TableSlots slots) {
  const DType dtype = call[slots.table].dtype;
  if (IsPacked(call, slots)) return Coding::kNibbles;
  return dtype == DType::kInt8    ? Coding::kInt8
         : dtype == DType::kUint8 ? Coding::kUint8
                                  : Coding::kNone;
}

CodedRows CodesOf(const Call& call, TableSlots slots, DType dtype) {
  const Tensor& codes = call[slots.table];
  CodedRows table;
  if (IsFloat(dtype)) table.coding = CodingOf(call, slots);
  table.codes = codes.data();
  table.bytes = codes.bytes();
  table.width = codes.shape.Count(1) * (IsPacked(call, slots) ? 2 : 1);
  for (const int slot : {0, 1}) {
    if (const Tensor* values = call.Optional(slots.scales + slot))
      (slot == 0 ? table.scales : table.biases) = {values->data(), values->dtype,
                                                   values->size() == 1};
  }
  return table;
}

DType WeightedType(const Call& call, TableSlots slots, size_t weights_slot) {
  const DType table = TableType(call, slots);
  const Tensor* weights = call.Optional(weights_slot);
  const bool promotes = weights != nullptr && !IsQuantised(call, slots);
  return promotes ? Promote(table, weights->dtype) : table;
}

Shape AddressWeightedRows(const Call& call, TableSlots slots, size_t weights_slot, const char* name,
                          Addressing& addressing) {
  const Shape table = TableShape(call, slots);
  AddressRows(call[slots.table], name, call[1].shape, addressing);
  // A quantised row takes a single weight, so the check is told that rows have no axes.
  RequireWeightsShape(call.Optional(weights_slot), call[1].shape,
                      IsQuantised(call, slots) ? Shape{0} : table);
  return table;
}

}  // namespace strew
