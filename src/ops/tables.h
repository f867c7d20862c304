// Helpers for ops whose table may be quantised. For such a table, the codes are passed as the table
// input, and the scales and biases as two optional inputs.
#pragma once

#include <cstdint>

#include "kernels/coded_rows.h"
#include "ops/op.h"

namespace strew {

// Where an op's inputs and attributes hold the parts of one table.
struct TableSlots {
  uint8_t table;
  uint8_t scales;  // The biases are in the next slot.
  Attr bits = Attr::kBits;
};

inline constexpr Input kScalesInput = {"scales", Role::kData, Arity::kOptional};
inline constexpr Input kBiasesInput = {"biases", Role::kData, Arity::kOptional};

// The dtype of the table's values: float32 if it is quantised, else its own.
DType TableType(const Call& call, TableSlots slots);

// The shape of the table's values. With 4-bit codes, that is twice as wide as the codes tensor.
Shape TableShape(const Call& call, TableSlots slots);

// How the table's bytes are decoded. A plain int8 or uint8 table has a coding too, so that it can
// use the same kernels. This reads no storage.
Coding CodingOf(const Call& call, TableSlots slots);

// The table as the decoding kernels take it, for an op that computes in `dtype`. The result has no
// coding unless `dtype` is a float, and the table is quantised, int8 or uint8.
CodedRows CodesOf(const Call& call, TableSlots slots, DType dtype = DType::kFloat32);

// These serve gatherReduce and embeddingBag, which multiply the picked rows by the optional input
// at `weights_slot`. The first gives the dtype of those products. The second fills `addressing`,
// checks the shape of the weights, and gives the table's shape.
DType WeightedType(const Call& call, TableSlots slots, size_t weights_slot);
Shape AddressWeightedRows(const Call& call, TableSlots slots, size_t weights_slot, const char* name,
                          Addressing& addressing);

}  // namespace strew
