// Operations on whole rows: rearranging them, mapping their elements and reducing them.
#pragma once

#include <cstddef>

#include "regions/generator/lanes.h"
#include "regions/instruction.h"

namespace strew::generator {

// The elements at position `at` of the middle axis, where each row is [any, length, inner].
FourRows SliceAt(const FourRows& x, const AxisSplit& split, size_t at);
// Repeats each run of `inner` elements `times` times.
FourRows Repeat(const FourRows& x, size_t times, size_t inner);
// Repeats whole rows until they are `width` wide.
FourRows Tile(const FourRows& x, size_t width);
// Each of `parts` parts of a row of `a`, followed by the same part of `b`.
FourRows Join(const FourRows& a, const FourRows& b, size_t parts);

// The interpreter's kernels reduce a row in several interleaved totals, one for each lane of a
// vector, and then add those in pairs. The same order gives the same bits. This returns the number
// of totals, or 0 where the kernel's order is more involved.
size_t InterleavedTotals(const Instruction& x);

class RowOps {
 public:
  explicit RowOps(Loop& loop) : loop_(loop), arithmetic_(loop), lanes_(loop) {}

  // Rows that are filled with one number.
  FourRows Number(Element bits, DType dtype, size_t width);
  FourRows Transform(Unary op, const FourRows& x);
  FourRows Combine(Binary op, const FourRows& a, const FourRows& b);
  FourRows Cast(const FourRows& x, DType dtype);
  FourRows Select(const FourRows& condition, const FourRows& a, const FourRows& b);

  // `x` is a kReduce or a kDot, and says how its terms are reduced.
  FourRows Reduce(const Instruction& x, const FourRows& terms);
  // Ends the loop with a failure if a 32-bit sum of `x` has wrapped.
  void CheckSums(const Instruction& x, const FourRows& terms, const FourRows& sums);
  FourRows Argmax(const Instruction& argmax, const FourRows& x);

 private:
  Loop& loop_;
  Arithmetic arithmetic_;
  Lanes lanes_;
};

}  // namespace strew::generator
