// Checks indices, and turns them into the addresses that gathers and scatters use. This is the only
// part of the generator whose addresses depend on data, so the heap's safety rests on it.
#pragma once

#include <cstddef>
#include <span>

#include "regions/generator/lanes.h"
#include "regions/instruction.h"

namespace strew::generator {

class IndexOps {
 public:
  explicit IndexOps(Loop& loop) : loop_(loop), arithmetic_(loop), lanes_(loop) {}

  // Every row number that this gives is within the table, or else kSkipped: for any other index the
  // function has returned before a later statement can use it.
  FourRows Resolve(const Instruction& resolve, const FourRows& indices);
  // The address in `table` of each pick's row. No number may be kSkipped.
  Array<NodeId> Addresses(const FourRows& row_numbers, NodeId table, size_t row_bytes);
  // Reduces each pick's updates into the record at its address.
  void Accumulate(const Instruction& x, std::span<const NodeId> addresses, const FourRows& updates);

 private:
  Quad NarrowIndex(Quad index, DType dtype);
  void AddScalar(NodeId address, size_t offset, DType total, Lane update, DType dtype);

  Loop& loop_;
  Arithmetic arithmetic_;
  Lanes lanes_;
};

}  // namespace strew::generator
