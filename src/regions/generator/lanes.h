// Keeps track of where the elements of four rows lie in vector registers.
//
// A result is not tied to one arrangement. It only lists, for each of its elements, the vector and
// the lane that holds it. Taking columns, joining and broadcasting just rearrange that list, and
// print no code. Shuffles are printed when an operation needs elements side by side, and Map picks
// whichever arrangement needs the fewest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/array.h"
#include "core/function_ref.h"
#include "regions/generator/arithmetic.h"

namespace strew::generator {

// Where an element is. Lanes count 32 bits each, so a 64-bit element starts at lane 0 or 2.
struct Lane {
  NodeId vector = kNoNode;  // kNoNode where any value will do.
  uint8_t index = 0;
};

// An instruction's result for the four rows of one turn of the loop.
struct FourRows {
  DType dtype = DType::kFloat32;
  size_t width = 0;
  Array<Lane> elements;  // Row by row.
  // Set if the rows lie densely in memory too, where any four neighbours are one load.
  NodeId address = kNoNode;
  // Set if the rows were loaded in the form that Pack gives, so that storing them is only a copy.
  Array<NodeId> packed = {};

  Lane At(size_t row, size_t column) const { return elements[row * width + column]; }
  // Rows of `count` elements, each of which comes from the column that `source` names for it.
  FourRows Columns(size_t count, FunctionRef<size_t(size_t column)> source) const;
};

class Lanes {
 public:
  explicit Lanes(Loop& loop) : loop_(loop), arithmetic_(loop) {}

  // Four rows that follow each other in memory.
  FourRows Load(NodeId address, DType dtype, size_t width);
  // Rows from anywhere. Each of the four takes a run of `run` elements from each of its addresses.
  FourRows Gather(std::span<const NodeId> addresses, DType dtype, size_t run);
  // The same `width` elements for every row. They are loaded before the loop.
  FourRows LoadInvariant(NodeId address, DType dtype, size_t width);

  // Rows of one element.
  static FourRows Column(Quad quad, DType dtype);

  // Applies `function` to the operands' elements, four at a time. With `may_pad`, some lanes that
  // it sees may hold no element.
  FourRows Map(DType dtype, std::span<const FourRows> operands,
               FunctionRef<Quad(const Quad* operands)> function, bool may_pad = true);

  // Ends the loop with a failure if any element is true. Map must have made them without padding.
  void FailIfAny(const FourRows& flags);

  // The rows as they lie in memory. The last of the vectors may be only partly filled.
  Array<NodeId> Pack(const FourRows& rows);
  void Store(NodeId address, std::span<const NodeId> packed, size_t bytes);

  // One vector with these 32-bit lanes.
  NodeId Assemble(Lane a, Lane b, Lane c, Lane d);
  // Up to one vector of a row's elements, from `first` on.
  NodeId Run(const FourRows& rows, size_t row, size_t first, size_t count);
  // An element of 32 or 64 bits as a scalar.
  NodeId Scalar(Lane element, DType dtype);

 private:
  // Four positions in FourRows::elements, or kNoElement.
  struct Group {
    int32_t at[4];
  };
  enum class Arrangement : uint8_t { kByColumn, kDense, kByRow };

  static Array<Group> GroupsOf(Arrangement arrangement, size_t width);
  Quad Widen(NodeId stored, DType dtype);
  Quad LoadQuad(NodeId address, size_t first, DType dtype, bool is_invariant = false);
  NodeId LoadIntoLanes(std::span<const NodeId> addresses, size_t bytes);
  Quad QuadOf(const FourRows& rows, const Group& group);
  void BringTogether(Lane& a, Lane& b);

  Loop& loop_;
  Arithmetic arithmetic_;
};

}  // namespace strew::generator
