// What the ops that take a quantised table share. Its codes stand in the table's place, and its
// scales and biases are two more inputs.
#pragma once

#include <cstdint>

#include "kernels/coded_rows.h"
#include "ops/op.h"

namespace strew {

struct TableSlots {
  uint8_t table;
  uint8_t scales;  // The biases follow.
  Attr bits = Attr::kBits;
};

inline constexpr Input kScalesInput = {"scales", Role::kData, Arity::kOptional};
inline constexpr Input kBiasesInput = {"biases", Role::kData, Arity::kOptional};

// The dtype of the table's values: float32 if it is quantised, else its own.
DType TableType(const Call& call, TableSlots slots);

// The shape of its values.
Shape TableShape(const Call& call, TableSlots slots);

// How the table's bytes are to be read, if it has codes or could have. It reads no storage.
Coding CodingOf(const Call& call, TableSlots slots);

// The table as codes, for an op that computes in `dtype`: if it is quantised, or if its bytes are
// to be read as floats.
CodedRows CodesOf(const Call& call, TableSlots slots, DType dtype = DType::kFloat32);

// For an op that reduces picked rows, each times the weights in `weights_slot` if there are any:
// the dtype of its terms; and the shape of its table, once the weights have proved to fit.
DType WeightedType(const Call& call, TableSlots slots, size_t weights_slot);
Shape AddressWeightedRows(const Call& call, TableSlots slots, size_t weights_slot, const char* name,
                          Addressing& addressing);

}  // namespace strew
